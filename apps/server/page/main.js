// Handles the controls at the top of the page, and starts uploads and recordings.

import { addToLibrary, fileOf, getFromLibrary, getStatus, postToLibrary, setKey, token, transcribe } from "./api.js";
import { Card } from "./card.js";
import { Recorder, openMicrophone } from "./recorder.js";

const find = (id) => document.getElementById(id);
let status = null;
let recorder = null;
let library = null; // Only with the token.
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

function choicesForFiles() {
  const diarize = find("diarize").checked;
  return { ...choices(), hotwords: find("hotwords").value, diarize, speakers: diarize ? find("count").value : "" };
}

async function openLibrary() {
  try {
    await getFromLibrary("");
  } catch (error) {
    // This server may have no library, or another than the one that the token is from.
    if (error.code !== "unknown_route") showProblem(`Nothing will be kept. ${error.message}`);
    return;
  }
  if (!window.Highlight) return showProblem("Nothing will be kept, because this browser is too old for the editor.");
  library = new (await import("./library.js")).Library(choicesForFiles, showProblem);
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
  find("devices").textContent = status.devices.join("\n");
  offer("model", status.models.map((name) => [name, name]), status.models[0]);
  const languages = Object.entries(status.languages).map(([code, name]) => [code, name.replace(/\b./g, (first) => first.toUpperCase())]);
  offer("language", languages.sort((a, b) => a[1].localeCompare(b[1])), status.language);
  if (token) await openLibrary();
  find("start").hidden = false;
}

// The card is shown only until the library has the recording. With a transcript, no job is started.
async function store(card, file, chosen, transcript) {
  const { recording } = await addToLibrary(file, chosen, (fraction) => card.setState("Uploading", fraction), card.stop.signal);
  if (transcript) await postToLibrary("/add-version", { recording, note: "live" }, fileOf(transcript));
  card.root.remove();
  library.refresh();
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
    if (library) return await store(card, file, chosen);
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
  const chosen = choicesForFiles();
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
  if (library && card.sound && !card.stop.signal.aborted) {
    await store(card, new File([card.sound], `${card.name}.wav`), { transcribe: false }, card.transcript).catch((error) => card.warn(`Not kept: ${error.message}`));
  }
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
find("diarize").onchange = () => {
  localStorage.setItem("diarize", find("diarize").checked);
  find("speaker-count").hidden = !find("diarize").checked;
};
find("speaker-count").hidden = !find("diarize").checked;

// One file plays at a time, also across tabs.
const otherTabs = new BroadcastChannel("playing");
const pauseAllBut = (player) => document.querySelectorAll("audio, video").forEach((other) => other !== player && other.pause());
otherTabs.onmessage = () => pauseAllBut(null);
addEventListener("play", ({ target }) => {
  pauseAllBut(target);
  otherTabs.postMessage(null);
}, { capture: true });
addEventListener("hashchange", () => location.hash.startsWith("#token=") && location.reload());

for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") addFiles([...event.dataTransfer.files]);
  });
}
addEventListener("beforeunload", (event) => {
  if (library?.isUnsaved || [...find("cards").children].some(({ card }) => card.isBusy || card.isUnsaved)) event.preventDefault();
});

connect();
