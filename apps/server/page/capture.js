// Runs on the browser's audio thread: passes the microphone on as 16-bit samples at another rate, ten times a second.

registerProcessor(
  "capture",
  class extends AudioWorkletProcessor {
    samples = [];
    previous = 0;
    position = 0; // Of the next sample to pass on, after `previous`.

    constructor({ processorOptions }) {
      super();
      this.rate = processorOptions.rate;
      this.port.onmessage = () => this.send(true);
    }

    send(isLast) {
      this.port.postMessage({ samples: Int16Array.from(this.samples.splice(0)), isLast });
    }

    process([[channel = []]]) {
      for (const sample of channel) {
        for (; this.position < 1; this.position += sampleRate / this.rate) {
          this.samples.push(32767 * Math.max(-1, Math.min(this.previous + (sample - this.previous) * this.position, 1)));
        }
        this.position -= 1;
        this.previous = sample;
      }
      if (this.samples.length >= this.rate / 10) this.send(false);
      return true;
    }
  },
);
