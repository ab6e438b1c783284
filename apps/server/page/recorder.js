// Sends the microphone to the server, and shows its words in a card as they come.

import { openLive } from "./api.js";

const SAMPLE_RATE = 16000;
const SEGMENT_SECONDS = 15;

export async function openMicrophone() {
  if (!navigator.mediaDevices) throw new Error("Browsers allow recording only over HTTPS, or on localhost.");
  try {
    return await navigator.mediaDevices.getUserMedia({ audio: { channelCount: 1, echoCancellation: false } });
  } catch (error) {
    throw new Error(`The microphone cannot be used: ${error.message}`);
  }
}

// A Butterworth low-pass filter that prevents aliasing when capture.js downsamples. The page resamples by itself,
// because Firefox long refused to connect a microphone to an AudioContext with a different sample rate.
function lowPass(source) {
  const frequency = Math.min(7000, 0.45 * source.context.sampleRate);
  const stages = [-5.85, -4.42, -0.92, 8.17].map((Q) => new BiquadFilterNode(source.context, { frequency, Q }));
  return stages.reduce((before, stage) => before.connect(stage), source);
}

// Builds a WAV file for playback, because browsers cannot seek exactly in the files that MediaRecorder writes.
function wavOf(chunks, count) {
  const format = [16, 1 | (1 << 16), SAMPLE_RATE, 2 * SAMPLE_RATE, 2 | (16 << 16)];
  const header = ["RIFF", Uint32Array.of(36 + 2 * count), "WAVEfmt ", Uint32Array.from(format), "data", Uint32Array.of(2 * count)];
  return new Blob([...header, ...chunks], { type: "audio/wav" });
}

export class Recorder {
  #chunks = [];
  #count = 0;
  #unsent = []; // Audio that waits until the model is ready. Null after that.
  #segment = null; // The segment that may still get more words.
  #summary = { language: "en" };

  constructor(microphone, choices, card) {
    Object.assign(this, { microphone, choices, card });
  }

  // Resolves when the last word has arrived.
  async run() {
    const context = new AudioContext();
    try {
      await context.audioWorklet.addModule("page/capture.js");
      const mono = { channelCount: 1, channelCountMode: "explicit" };
      const processorOptions = { rate: SAMPLE_RATE };
      this.capture = new AudioWorkletNode(context, "capture", { ...mono, numberOfOutputs: 0, processorOptions });
      this.socket = openLive(this.choices);
      this.capture.port.onmessage = ({ data }) => this.#onSamples(data);
      this.source = context.createMediaStreamSource(this.microphone);
      lowPass(this.source).connect(this.capture);
      this.microphone.getAudioTracks()[0].onended = () => this.stop();
      this.card.stop.signal.addEventListener("abort", () => this.socket.close());
      this.card.setState("Recording; the model is loading");
      await new Promise((resolve, reject) => {
        this.socket.onclose = () => reject(new Error("The connection to the server was lost."));
        this.socket.onmessage = ({ data }) => this.#onEvent(JSON.parse(data), resolve, reject);
      });
      return { ...this.#summary, duration: this.#count / SAMPLE_RATE };
    } finally {
      for (const track of this.microphone.getTracks()) track.stop();
      context.close();
      this.socket?.close();
      if (this.#count > 0) this.card.setSound(wavOf(this.#chunks, this.#count));
    }
  }

  stop() {
    this.capture?.port.postMessage("stop");
  }

  #send(message) {
    if (this.#unsent) this.#unsent.push(message);
    else if (this.socket.readyState === WebSocket.OPEN) this.socket.send(message);
  }

  #onSamples({ samples, isLast }) {
    this.#chunks.push(samples);
    this.#count += samples.length;
    this.#send(samples);
    if (!isLast) return;
    this.capture.port.onmessage = null;
    for (const track of this.microphone.getTracks()) track.stop();
    this.#send("end");
    this.card.setState("Finishing");
  }

  #onEvent(event, resolve, reject) {
    if (event.type === "ready") {
      for (const message of this.#unsent) this.socket.send(message);
      this.#unsent = null;
      this.#summary.placement = { encode: event.encoder, decode: event.decoder };
      this.card.setState(`Listening, with ${event.model} on ${event.encoder}`);
    }
    if (event.type === "update") this.#onUpdate(event);
    if (event.type === "warning") this.card.warn(event.message);
    if (event.type === "error") reject(new Error(event.error.message));
    if (event.type === "done") resolve();
  }

  #onUpdate({ committed, provisional, ends_utterance, language }) {
    for (const word of committed) {
      const segment = (this.#segment ??= { start: word.start, text: "", words: [] });
      segment.words.push(word);
      segment.text += word.word;
      segment.end = word.end;
      this.card.view.show(segment);
      this.card.isUnsaved = true;
      this.#summary.language = language;
      if (/[.!?。！？]$/.test(word.word) || segment.end - segment.start > SEGMENT_SECONDS) this.#segment = null;
    }
    if (ends_utterance) this.#segment = null;
    this.card.setProvisional(provisional.map(({ word }) => word).join(""));
  }
}
