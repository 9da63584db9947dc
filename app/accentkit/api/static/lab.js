// The noise lab: a chain of profiles, and what it does to the sound and to the answer.

import { answerView } from "./answer.js";
import { latestOnly, request } from "./api.js";
import { byId, html, showBlob } from "./dom.js";
import { drawSpectrogram } from "./spectrogram.js";

const SECONDS = 30, SEED = 7, SNR = /snr_db=(-?[\d.]+)/;
const run = latestOnly(byId("lab-answer"), byId("lab-error"));
let clip = null, model = "", clean = null;

/** The form fields of the chain as it stands. */
export function noiseFields() {
  const noise = [...byId("chain").querySelectorAll("input[type=text]")].map((input) => input.value);
  const needsFile = noise.some((text) => text.startsWith("recording") && !text.includes("name="));
  byId("noise-file-row").hidden = !needsFile;
  return { noise, seed: SEED, noise_file: needsFile ? byId("noise-file").files[0] : null };
}

async function play(name, wav) {
  showBlob(byId(name), "src", wav);
  await drawSpectrogram(byId(`${name}-picture`), wav);
}

function apply() {
  const fields = noiseFields();
  if (!clip) return;
  run(async (signal) => {
    try {
      clean ??= await request("noise/preview", { file: clip, end_s: SECONDS }, signal);
      const noisy = await request("noise/preview", { file: clean, ...fields }, signal);
      await Promise.all([play("before", clean), play("after", noisy)]);
      byId("listen").hidden = false;
      const answer = await request("classify", { file: noisy, model }, signal);
      byId("lab-answer").replaceChildren(html("h3", {}, "With noise"), ...answerView(answer));
    } catch (error) {
      if (!signal.aborted) byId("lab-answer").replaceChildren();
      throw error;
    }
  });
}

function addProfile(spelling) {
  const text = html("input", { type: "text", value: spelling, "aria-label": "Noise profile", spellcheck: false });
  const remove = html("button", { type: "button" }, "Remove");
  const slider = html("input", { type: "range", min: -10, max: 40 });
  const shown = html("output");
  const level = html("label", { class: "row" }, "SNR", slider, shown);
  const item = html("li", {}, html("div", { class: "row" }, text, remove), level);
  text.oninput = () => {
    const snr = text.value.match(SNR);
    level.hidden = !snr;
    if (snr) [slider.value, shown.textContent] = [snr[1], `${snr[1]} dB`];
  };
  slider.oninput = () => {
    text.value = text.value.replace(SNR, `snr_db=${slider.value}`);
    text.oninput();
  };
  text.onchange = slider.onchange = apply;
  remove.onclick = () => {
    item.remove();
    byId("add").focus();
    apply();
  };
  text.oninput();
  byId("chain").append(item);
}

export function setUpLab({ profiles, recordings }) {
  byId("kind").replaceChildren(
    ...profiles.map(({ kind, example, description }) => html("option", { value: example, title: description }, kind)),
    ...recordings.map((name) => html("option", { value: `recording:name=${name},snr_db=5` }, `recording: ${name}`)),
  );
  byId("chain").replaceChildren();
  addProfile(profiles[0].example);
  byId("add").onclick = () => {
    addProfile(byId("kind").value);
    apply();
  };
  byId("apply").onclick = byId("noise-file").onchange = apply;
}

export function showLab(newClip, newModel) {
  [clip, model, clean] = [newClip, newModel, null];
  run(async () => byId("lab-answer").replaceChildren());
  byId("listen").hidden = true;
  byId("lab").hidden = !clip;
}
