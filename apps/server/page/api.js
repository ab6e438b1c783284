// The client for the server's routes. URLs are relative, so that the page works under any prefix.

export class Refusal extends Error {
  constructor(error) {
    super(error.message);
    this.code = error.code;
  }
}

const UNREACHABLE = "The server cannot be reached.";
// The token comes in the address's fragment, which a browser never sends, and is then taken out of the address.
if (location.hash.startsWith("#token=")) {
  localStorage.setItem("token", location.hash.slice("#token=".length));
  history.replaceState(null, "", location.pathname);
}
export const token = localStorage.getItem("token");
let key = sessionStorage.getItem("key") ?? "";

export function setKey(text) {
  key = text;
  sessionStorage.setItem("key", text);
}

function formOf(fields, file) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  if (file) form.append("file", file);
  return form;
}

function headersFor(route) {
  return { ...(key && { Authorization: `Bearer ${key}` }), ...(route.startsWith("api/library") && { "Fluister-Token": token }) };
}

function refusalOf(status, body) {
  try {
    return new Refusal(JSON.parse(body).error);
  } catch {
    return new Error(`The server answered with status ${status}.`); // For example, a proxy's error page.
  }
}

async function request(route, options = {}) {
  const headers = headersFor(route);
  const response = await fetch(route, { ...options, headers }).catch(() => Promise.reject(new Error(UNREACHABLE)));
  if (!response.ok) throw refusalOf(response.status, await response.text());
  return response;
}

export async function getStatus() {
  return (await request("api/status")).json();
}

export const fileOf = (transcript) => new Blob([JSON.stringify(transcript)]);

export async function formatTranscript(transcript, format, title, paragraphs = false) {
  return (await request("api/format", { method: "POST", body: formOf({ format, title, paragraphs }, fileOf(transcript)) })).blob();
}

export function getFromLibrary(route, parameters = {}) {
  return request(`api/library${route}?${new URLSearchParams(parameters)}`);
}

export async function postToLibrary(route, fields, file) {
  return (await request(`api/library${route}`, { method: "POST", body: formOf(fields, file) })).json();
}

// Uses XMLHttpRequest, because fetch() does not report upload progress.
function upload(call, route, form, onFraction, signal) {
  call.upload.onprogress = ({ loaded, total }) => onFraction(loaded / total);
  signal.addEventListener("abort", () => call.abort());
  call.open("POST", route);
  for (const header of Object.entries(headersFor(route))) call.setRequestHeader(...header);
  call.send(form);
}

const failureOf = (call) => (call.status >= 400 ? refusalOf(call.status, call.responseText) : new Error(UNREACHABLE));

export function addToLibrary(file, choices, onFraction, signal) {
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest();
    call.onloadend = () => (call.status === 200 ? resolve(JSON.parse(call.responseText)) : reject(failureOf(call)));
    upload(call, "api/library/add", formOf(choices, file), onFraction, signal);
  });
}

// Calls `onEvent` with {type: "upload", fraction} during the upload, and then with each event from the server.
export function transcribe(file, choices, onEvent, signal) {
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest();
    let position = 0;
    const readEvents = () => {
      const text = call.status === 200 ? call.responseText : "";
      for (let end; (end = text.indexOf("\n\n", position)) >= 0; position = end + 2) {
        const event = JSON.parse(text.slice(position + "data: ".length, end));
        if (event.type === "error") reject(new Refusal(event.error));
        else if (event.type === "done") resolve(event);
        else onEvent(event);
      }
    };
    call.onprogress = readEvents;
    call.onloadend = () => {
      readEvents();
      reject(failureOf(call));
    };
    upload(call, "api/transcribe", formOf(choices, file), (fraction) => onEvent({ type: "upload", fraction }), signal);
  });
}

export function openLive(choices) {
  const address = new URL("api/live", location.href);
  address.protocol = address.protocol.replace("http", "ws");
  address.search = new URLSearchParams(key ? { ...choices, api_key: key } : choices);
  return new WebSocket(address);
}
