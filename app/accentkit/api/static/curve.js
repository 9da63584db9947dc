// The robustness curve: probabilities against SNR.

import { accentName } from "./answer.js";
import { latestOnly, request } from "./api.js";
import { byId, html, percent, seriesColour, svg, table } from "./dom.js";
import { noiseFields } from "./lab.js";

const LEFT = 44, RIGHT = 470, TOP = 12, BOTTOM = 215;
const run = latestOnly(byId("curve"), byId("curve-error"));

const firstAnswer = ({ points }) => points.find((point) => point.answer)?.answer.accent;

function plot(curves) {
  const levels = curves[0].points.map((point) => point.snr_db);
  const x = (snr) => LEFT + ((RIGHT - LEFT) * (levels[0] - snr)) / (levels[0] - levels.at(-1));
  const y = (probability) => BOTTOM - (BOTTOM - TOP) * probability;
  const grid = [0, 0.25, 0.5, 0.75, 1].flatMap((p) => [
    svg("line", { x1: LEFT, x2: RIGHT, y1: y(p), y2: y(p) }),
    svg("text", { x: LEFT - 8, y: y(p) + 4, "text-anchor": "end" }, `${100 * p}%`),
  ]);
  const ticks = levels.map((snr) => svg("text", { x: x(snr), y: BOTTOM + 18, "text-anchor": "middle" }, snr));
  const lines = curves.map((curve, index) => {
    const places = curve.points
      .filter((point) => point.answer)
      .map(({ snr_db, answer }) => [x(snr_db), y(answer.probabilities[firstAnswer(curve)])]);
    return svg(
      "g",
      { style: { color: seriesColour(index) } },
      svg("polyline", { points: places.join(" ") }),
      ...places.map(([cx, cy]) => svg("circle", { cx, cy, r: 4 })),
    );
  });
  const title = svg("text", { x: (LEFT + RIGHT) / 2, y: BOTTOM + 38, "text-anchor": "middle" }, "SNR in dB");
  const label = "Probability against SNR. The table gives the answers.";
  return svg("svg", { class: "plot", viewBox: "0 0 485 260", role: "img", "aria-label": label }, ...grid, ...ticks, title, ...lines);
}

function answers(curves) {
  const headings = curves.map((curve, index) =>
    html("span", { style: { color: seriesColour(index) } }, `${curve.model.name}: ${accentName(firstAnswer(curve) ?? "no speech")}`),
  );
  const cell = ({ answer }) =>
    answer
      ? `${accentName(answer.accent)} ${percent(answer.confidence)}${answer.reason ? ", uncertain" : ""}`
      : "no speech found";
  const rows = curves[0].points.map(({ snr_db }, row) => [`${snr_db} dB`, ...curves.map((curve) => cell(curve.points[row]))]);
  return html("div", { class: "scroll", tabindex: 0 }, table(["SNR", ...headings], rows));
}

export function showCurve(clip, model, models) {
  run(async () => byId("curve").replaceChildren());
  byId("robustness").hidden = !clip;
  const boxes = models.map(({ name }) =>
    Object.assign(html("input", { type: "checkbox", value: name }), { checked: name === model }),
  );
  const legend = byId("compare").firstElementChild;
  byId("compare").replaceChildren(legend, ...boxes.map((box) => html("label", {}, box, ` ${box.value}`)));
  byId("sweep").onclick = () =>
    run(async (signal) => {
      const chosen = boxes.filter((box) => box.checked).map((box) => box.value);
      const { curves } = await request("noise/sweep", { file: clip, model: chosen, ...noiseFields() }, signal);
      byId("curve").replaceChildren(plot(curves), answers(curves));
    });
}
