// Handles the controls at the top of the page, and starts uploads and recordings.

import { getStatus, setKey, transcribe } from "./api.js";
import { Card } from "./card.js";
import { Recorder, openMicrophone } from "./recorder.js";

const find = (id) => document.getElementById(id);
let status = null;
let recorder = null;
// At most three files are transcribed at once. A browser opens only six connections to a server, and downloads need
// one too.
const waitingFiles = [];
let freeWorkers = 3;

function showProblem(message) {
  Object.assign(find("problem"), { textContent: message, hidden: !message });
}

function choices() {
  return { model: find("model").value, language: find("language").value, task: find("translate").checked ? "translate" : "transcribe" };
}

function offer(id, options, usual) {
  const select = find(id);
  select.append(...options.map(([value, text]) => new Option(text, value)));
  const values = [...select.options].map(({ value }) => value);
  select.value = values.includes(localStorage.getItem(id)) ? localStorage.getItem(id) : usual;
  select.onchange = () => localStorage.setItem(id, select.value);
}

async function connect() {
  try {
    status = await getStatus();
  } catch (error) {
    const needsKey = error.code === "invalid_api_key";
    showProblem(needsKey && find("key-form").hidden ? "" : error.message);
    find("key-form").hidden = !needsKey;
    return find("key").focus();
  }
  showProblem("");
  find("key-form").hidden = true;
  find("start").hidden = false;
  find("devices").textContent = status.devices.join("\n");
  offer("model", status.models.map((name) => [name, name]), status.models[0]);
  const languages = Object.entries(status.languages).map(([code, name]) => [code, name.replace(/\b./g, (first) => first.toUpperCase())]);
  offer("language", languages.sort((a, b) => a[1].localeCompare(b[1])), status.language);
}

async function transcribeFile(file, chosen, card) {
  const begun = performance.now();
  let start = null;
  const onEvent = (event) => {
    if (event.type === "upload") card.setState(...(event.fraction < 1 ? ["Uploading", event.fraction] : ["Starting the model"]));
    if (event.type === "start") start = event;
    if (event.type === "start" || event.type === "progress") card.setState(`Transcribing on ${start.device}`, event.seconds / start.duration);
    if (event.type === "segment") card.view.show({ words: [], ...event.segment });
    if (event.type === "warning") card.warn(event.message);
  };
  try {
    if (file.size > status.max_upload) throw new Error(`The file is over this server's limit of ${status.max_upload / 1e6} MB.`);
    card.setSound(file);
    card.finish(await transcribe(file, chosen, onEvent, card.stop.signal), (performance.now() - begun) / 1000);
  } catch (error) {
    if (card.isBusy) card.fail(error.message);
  }
}

async function runWorker() {
  --freeWorkers;
  while (waitingFiles.length > 0) await waitingFiles.shift()();
  ++freeWorkers;
}

function addFiles(files) {
  const chosen = { ...choices(), diarize: find("diarize").checked };
  for (const file of status ? files : []) {
    const card = new Card(file.name);
    card.setState("Waiting");
    waitingFiles.push(() => card.isBusy && transcribeFile(file, chosen, card));
    if (freeWorkers > 0) runWorker();
  }
}

async function record() {
  if (recorder) return recorder.stop();
  const button = find("record");
  showProblem("");
  const microphone = await openMicrophone().catch((error) => showProblem(error.message));
  if (!microphone) return;
  if (recorder) return microphone.getTracks().forEach((track) => track.stop()); // The user clicked twice.
  const card = new Card(`Recording ${new Date().toLocaleString("sv").replaceAll(":", "-")}`);
  recorder = new Recorder(microphone, choices(), card);
  Object.assign(button, { textContent: "Stop recording", className: "recording" });
  try {
    card.finish(await recorder.run());
  } catch (error) {
    if (card.isBusy) card.fail(error.message);
  }
  recorder = null;
  Object.assign(button, { textContent: "Record", className: "" });
}

find("key-form").onsubmit = (event) => {
  event.preventDefault();
  setKey(find("key").value.trim());
  connect();
};
find("choose").onclick = () => find("files").click();
find("files").onchange = ({ target }) => {
  addFiles([...target.files]);
  target.value = "";
};
find("record").onclick = record;
find("diarize").checked = localStorage.getItem("diarize") === "true";
find("diarize").onchange = ({ target }) => localStorage.setItem("diarize", target.checked);

for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") addFiles([...event.dataTransfer.files]);
  });
}
addEventListener("beforeunload", (event) => {
  if ([...find("cards").children].some(({ card }) => card.isBusy || card.isUnsaved)) event.preventDefault();
});

connect();
