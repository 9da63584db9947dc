// An answer, in plain words.

import { html, percent, seriesColour, table } from "./dom.js";

const REASONS = {
  not_english: "This does not sound like English.",
  excluded_accent: "It sounds like an accent that was ruled out.",
  too_little_speech: "There is too little speech to be sure. Try ten seconds or more.",
  too_noisy: "The recording is too noisy to be sure.",
  unknown_accent: "It is unlike any accent that this model knows.",
  close_candidates: "The best candidates are too close to call.",
};
const NAMES = { australian_nz: "Australian or NZ", british_irish: "British or Irish" };

export const accentName = (label) =>
  Object.hasOwn(NAMES, label)
    ? NAMES[label]
    : label.replaceAll("_", " ").replace(/(^| )\p{Ll}/gu, (start) => start.toUpperCase());

export function answerView(answer) {
  const bars = Object.entries(answer.probabilities)
    .sort((a, b) => b[1] - a[1])
    .map(([label, probability]) =>
      html(
        "li",
        { title: label },
        html("span", {}, accentName(label)),
        html("span", { class: "track" }, html("span", { style: { width: percent(probability) } })),
        html("span", {}, percent(probability)),
      ),
    );
  return [
    html(
      "p",
      { class: "verdict" },
      html("strong", {}, accentName(answer.accent)),
      html("span", { class: `badge ${answer.status}` }, answer.status),
    ),
    html("p", { class: "reason" }, REASONS[answer.reason] ?? ""),
    html("ol", { class: "ranking" }, ...bars),
  ];
}

const clock = (seconds) =>
  `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

export function timelineView({ segments, audio }) {
  if (segments.length < 2) return [];
  const accents = [...new Set(segments.map((segment) => segment.accent))];
  const blocks = segments.map(({ accent, status, start_s, end_s }) =>
    html("span", {
      class: status,
      title: accentName(accent),
      style: {
        left: percent(start_s / audio.duration_s),
        width: percent((end_s - start_s) / audio.duration_s),
        background: seriesColour(accents.indexOf(accent)),
      },
    }),
  );
  const rows = segments.map((segment) => [
    `${clock(segment.start_s)} to ${clock(segment.end_s)}`,
    accentName(segment.accent),
    percent(segment.confidence),
    segment.status,
  ]);
  return [
    html("h3", {}, "Timeline"),
    html("div", { class: "strip", "aria-hidden": "true" }, ...blocks),
    html("div", { class: "scroll", tabindex: 0 }, table(["Time", "Accent", "Confidence", "Status"], rows)),
  ];
}
