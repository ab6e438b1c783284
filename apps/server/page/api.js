// The client for the server's routes. URLs are relative, so that the page works under any prefix.

export class Refusal extends Error {
  constructor(error) {
    super(error.message);
    this.code = error.code;
  }
}

const UNREACHABLE = "The server cannot be reached.";
let key = sessionStorage.getItem("key") ?? "";

export function setKey(text) {
  key = text;
  sessionStorage.setItem("key", text);
}

function formOf(fields, file) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  form.append("file", file);
  return form;
}

function refusalOf(status, body) {
  try {
    return new Refusal(JSON.parse(body).error);
  } catch {
    return new Error(`The server answered with status ${status}.`); // For example, a proxy's error page.
  }
}

async function request(route, options = {}) {
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const response = await fetch(route, { ...options, headers }).catch(() => Promise.reject(new Error(UNREACHABLE)));
  if (!response.ok) throw refusalOf(response.status, await response.text());
  return response;
}

export async function getStatus() {
  return (await request("api/status")).json();
}

export async function formatTranscript(transcript, format) {
  const body = formOf({ format }, new Blob([JSON.stringify(transcript)]));
  return (await request("api/format", { method: "POST", body })).blob();
}

// Calls `onEvent` with {type: "upload", fraction} during the upload, and then with each event from the server.
// It uses XMLHttpRequest, because fetch() does not report upload progress.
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
    call.upload.onprogress = ({ loaded, total }) => onEvent({ type: "upload", fraction: loaded / total });
    call.onprogress = readEvents;
    call.onloadend = () => {
      readEvents();
      reject(call.status >= 400 ? refusalOf(call.status, call.responseText) : new Error(UNREACHABLE));
    };
    signal.addEventListener("abort", () => call.abort());
    call.open("POST", "api/transcribe");
    if (key) call.setRequestHeader("Authorization", `Bearer ${key}`);
    call.send(formOf(choices, file));
  });
}

export function openLive(choices) {
  const address = new URL("api/live", location.href);
  address.protocol = address.protocol.replace("http", "ws");
  address.search = new URLSearchParams(key ? { ...choices, api_key: key } : choices);
  return new WebSocket(address);
}
