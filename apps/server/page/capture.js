// An AudioWorklet, which runs on the browser's audio thread. It resamples the microphone's audio by linear
// interpolation, and posts it to the page as 16-bit samples, ten times a second.

registerProcessor(
  "capture",
  class extends AudioWorkletProcessor {
    samples = [];
    previous = 0;
    position = 0; // Where the next output sample lies, in input samples after `previous`.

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
