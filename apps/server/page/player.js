// Plays a recording of the library, with its subtitles if it is a video.

import { getFromLibrary, postToLibrary } from "./api.js";

const SPEEDS = [0.5, 0.75, 1, 1.25, 1.5, 2];

export class Player {
  #recording = null;
  #version = null;
  #source = null; // "original" or "playable".

  // `onNotice` gets a message for the user, or an empty one.
  constructor(media, speed, onNotice) {
    Object.assign(this, { media, speed, onNotice });
    speed.append(...SPEEDS.map((value) => new Option(`${value}×`, value, value === 1, value === 1)));
    speed.onchange = () => (media.playbackRate = media.defaultPlaybackRate = Number(speed.value));
    media.onloadedmetadata = () => {
      media.classList.toggle("picture", media.videoWidth > 0);
      this.showSubtitles(this.#version);
    };
    media.onerror = () => this.#recover();
  }

  open(recording, version) {
    this.#version = version;
    if (recording === this.#recording) return this.showSubtitles(version);
    this.#recording = recording;
    return this.#load("original", 0);
  }

  close() {
    this.#recording = null;
    this.media.removeAttribute("src");
    this.media.load();
  }

  playFrom(seconds) {
    this.media.currentTime = seconds;
    this.media.play().catch(() => {}); // pause() may reject this. The element's error event reports real failures.
  }

  toggle() {
    if (this.media.paused) this.playFrom(this.media.currentTime);
    else this.media.pause();
  }

  step(seconds) {
    this.media.currentTime += seconds;
  }

  changeSpeed(steps) {
    this.speed.selectedIndex = Math.min(Math.max(this.speed.selectedIndex + steps, 0), SPEEDS.length - 1);
    this.speed.onchange();
  }

  // Switches to a copy of the sound that the server has decoded.
  async usePlayableCopy() {
    const [recording, seconds] = [this.#recording, this.media.currentTime];
    this.onNotice("Converting the sound for this browser…");
    try {
      await postToLibrary("/make-playable", { recording });
      if (recording === this.#recording) await this.#load("playable", seconds);
      this.onNotice("");
    } catch (error) {
      this.onNotice(error.message);
    }
  }

  async showSubtitles(version) {
    this.#version = version;
    if (!this.media.videoWidth) return;
    const subtitles = await (await getFromLibrary("/download", { version, format: "vtt" })).text();
    const old = this.media.querySelector("track");
    if (old) URL.revokeObjectURL(old.src);
    const track = Object.assign(document.createElement("track"), { label: "Transcript", src: URL.createObjectURL(new Blob([subtitles], { type: "text/vtt" })) });
    const mode = old?.track.mode ?? "showing";
    this.media.replaceChildren(track);
    track.track.mode = mode;
  }

  // The address of the sound changes when the server restarts, so it is asked for each time.
  async #addressOf(source) {
    const { sounds } = await (await getFromLibrary("")).json();
    return `${sounds}${this.#recording}/${source}`;
  }

  async #load(source, seconds) {
    const address = await this.#addressOf(source);
    if (!this.#recording) return;
    this.#source = source;
    this.media.src = address;
    this.media.currentTime = seconds;
  }

  async #recover() {
    if (!this.#recording) return;
    const address = await this.#addressOf(this.#source).catch(() => null);
    if (!address) setTimeout(() => this.media.error && this.#recover(), 2000);
    else if (address !== this.media.getAttribute("src")) this.#load(this.#source, this.media.currentTime);
    else if (this.#source === "original") this.usePlayableCopy();
    else this.onNotice("The sound cannot be played.");
  }
}
