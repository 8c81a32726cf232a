// Keeps what is on screen fresh, and knows when it is not.
import { ApiError } from "./http";

/** A cable that is pulled gives no error until the call times out. */
const SILENCE_MS = 7000;

export interface Poll {
  /** Runs it again without waiting out its period, as after an action or a change of filter. */
  now(): void;
}

export interface Trouble {
  error: unknown;
  since: Date;
}

export class Polls {
  private readonly troubles = new Map<symbol, Trouble>();

  /** The callback gets the oldest failure that has not cleared, or nothing once all is well. */
  constructor(private readonly onTrouble: (trouble?: Trouble) => void) {}

  /** The poll that must never rest. It keeps its pace in a hidden tab, and soon reports a silent connection. */
  vigil(periodMs: number, signal: AbortSignal, task: () => Promise<void>): Poll {
    const silence = Symbol();
    let startMs: number | undefined;
    const timedTask = async () => {
      startMs = Date.now();
      try {
        await task();
      } finally {
        startMs = undefined;
        if (!signal.aborted) this.record(silence);
      }
    };
    const poll = this.every(periodMs, signal, timedTask, { evenHidden: true });
    const ticks = new Worker("tick-worker.js");
    ticks.postMessage(periodMs);
    ticks.addEventListener("message", () => {
      if (startMs === undefined && document.hidden) poll.now();
      if (startMs !== undefined && Date.now() - startMs > SILENCE_MS)
        this.record(silence, { error: new ApiError("no answer came", 0) }, new Date(startMs));
    });
    signal.addEventListener("abort", () => ticks.terminate());
    // Chrome does not freeze a tab that holds a lock. There are none without TLS.
    if (isSecureContext) {
      const hold = () => new Promise((release) => signal.addEventListener("abort", release));
      void navigator.locks.request("flagfall.vigil", { mode: "shared" }, hold);
    }
    return poll;
  }

  /** Runs the task until the signal aborts: never twice at once, and usually not while the tab is hidden. */
  every(periodMs: number, signal: AbortSignal, task: () => Promise<void>, { evenHidden = false } = {}): Poll {
    const key = Symbol();
    let timer: number | undefined;
    let running = false;
    let wantedAgain = false;

    const run = async () => {
      clearTimeout(timer);
      wantedAgain = running;
      if (running || signal.aborted || (document.hidden && !evenHidden)) return;
      running = true;
      const failure = await task().then(
        () => undefined,
        (error: unknown) => ({ error }),
      );
      running = false;
      finish(failure);
    };
    const now = () => void run();
    const finish = (failure?: { error: unknown }) => {
      if (signal.aborted) return;
      this.record(key, failure);
      timer = setTimeout(now, wantedAgain ? 0 : periodMs);
    };

    document.addEventListener("visibilitychange", now, { signal });
    signal.addEventListener("abort", () => this.record(key));
    // A moment later, so that the task may use the Poll that this returns.
    queueMicrotask(now);
    return { now };
  }

  private record(key: symbol, failure?: { error: unknown }, since = new Date()) {
    if (failure) {
      this.troubles.set(key, { error: failure.error, since: this.troubles.get(key)?.since ?? since });
    } else {
      this.troubles.delete(key);
    }
    this.onTrouble(this.troubles.values().next().value);
  }
}
