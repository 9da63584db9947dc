// The page: choose a clip and a model, and show the answer.

import { answerView, timelineView } from "./answer.js";
import { asCurl, latestOnly, request, useKey } from "./api.js";
import { cardView } from "./card.js";
import { showCurve } from "./curve.js";
import { byId, showBlob } from "./dom.js";
import { setUpLab, showLab } from "./lab.js";
import { recordWith } from "./recorder.js";

const run = latestOnly(byId("result"), byId("error"));
const runCard = latestOnly(byId("card"), byId("model-about"));
const complain = (error) => (byId("error").textContent = error.message);
let clip = null, models = [];

function show(result) {
  const { audio, features, model } = result;
  byId("status").textContent =
    `${audio.speech_s.toFixed(1)} s of speech in ${audio.duration_s.toFixed(1)} s.` +
    (audio.truncated ? " The file was cut short." : "");
  byId("answer").replaceChildren(...answerView(result));
  byId("timeline").replaceChildren(...timelineView(result));
  byId("features").textContent = features.values.map((value) => value.toFixed(3)).join(" ");
  showBlob(byId("download"), "href", new Blob([JSON.stringify(features)], { type: "application/json" }));
  byId("curl").textContent = asCurl(clip, model.name);
  byId("copy").textContent = "Copy as curl";
  byId("result").hidden = false;
}

function classify() {
  if (!clip) return;
  const model = byId("model").value;
  showLab(clip, model);
  showCurve(clip, model, models);
  byId("status").textContent = "Listening…";
  run(async (signal) => {
    try {
      show(await request("classify", { file: clip, model, segments: true }, signal));
    } catch (error) {
      if (!signal.aborted) [byId("status").textContent, byId("result").hidden] = ["", true];
      throw error;
    }
  });
}

async function choose(file) {
  if (!file) return;
  clip = file;
  byId("clip-name").textContent = file.name;
  showBlob(byId("player"), "src", file);
  byId("player").hidden = false;
  await connected;
  classify();
}

function describeModel() {
  runCard(async (signal) => {
    const model = await request(`models/${encodeURIComponent(byId("model").value)}`, null, signal);
    const terms = /-NC/i.test(model.licence) ? ", for non-commercial use only" : "";
    byId("model-about").textContent = `${model.description} Licence: ${model.licence}${terms}.`;
    byId("card").replaceChildren(...cardView(model.card));
  });
}

async function connect() {
  const [listing, profiles] = await Promise.all([request("models"), request("noise/profiles")]);
  models = listing.models.filter((model) => !model.error);
  byId("model").replaceChildren(...models.map((model) => new Option(model.name, model.name, false, model.default)));
  byId("key-form").hidden = true;
  byId("error").textContent = "";
  setUpLab(profiles);
  describeModel();
}

byId("clip").onchange = ({ target }) => choose(target.files[0]);
byId("model").onchange = () => {
  describeModel();
  classify();
};
byId("key-form").onsubmit = (event) => {
  event.preventDefault();
  useKey(byId("key").value.trim());
  connect().then(classify, complain);
};
byId("copy").onclick = async ({ target }) => {
  byId("curl-box").open = true; // without HTTPS there is no clipboard, and this is the way to copy
  await navigator.clipboard?.writeText(byId("curl").textContent);
  if (navigator.clipboard) target.textContent = "Copied";
};
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (event.target === byId("noise-file")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") choose(event.dataTransfer.files[0]);
  });
}
recordWith(byId("record"), choose, complain);
const connected = connect().catch(complain);
