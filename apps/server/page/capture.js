// Runs on the browser's audio thread: passes the microphone on as 16-bit samples, a tenth of a second at a time.

registerProcessor(
  "capture",
  class extends AudioWorkletProcessor {
    samples = [];

    constructor() {
      super();
      this.port.onmessage = () => this.send(true);
    }

    send(isLast) {
      this.port.postMessage({ samples: Int16Array.from(this.samples.splice(0)), isLast });
    }

    process([[channel = []]]) {
      for (const sample of channel) this.samples.push(Math.max(-1, Math.min(sample, 1)) * 32767);
      if (this.samples.length >= sampleRate / 10) this.send(false);
      return true;
    }
  },
);
