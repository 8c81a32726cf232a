// A browser slows the timers of a hidden tab, to as little as once a minute, but not those of its workers.
addEventListener("message", ({ data: periodMs }: MessageEvent<number>) => {
  setInterval(() => postMessage(0), periodMs);
});
