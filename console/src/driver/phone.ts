// The phone itself: its sound, its screen and its navigation.
import type { LatLng } from "../api/types";

const OFFER_NOTES = [880, 1175, 1568];
const NEWS_NOTES = [784, 523];
const NOTE_S = 0.17;

export class Bell {
  private readonly audio = new AudioContext();

  constructor(signal: AbortSignal) {
    // A browser lets a page sound only after a touch, and a phone call can silence it again.
    addEventListener("click", () => void this.audio.resume(), { capture: true, signal });
    signal.addEventListener("abort", () => void this.audio.close());
    // Without this, an iPhone's mute switch would silence offers.
    const { audioSession } = navigator as { audioSession?: { type: string } };
    if (audioSession) audioSession.type = "playback";
  }

  get isSilenced(): boolean {
    return this.audio.state !== "running";
  }

  ring(kind: "offer" | "news") {
    vibrate(kind === "offer" ? [300, 100, 300] : [500]);
    if (this.isSilenced) return;
    for (const [index, frequency] of (kind === "offer" ? OFFER_NOTES : NEWS_NOTES).entries()) {
      const at = this.audio.currentTime + index * NOTE_S;
      const tone = new OscillatorNode(this.audio, { type: "triangle", frequency });
      const volume = new GainNode(this.audio);
      volume.gain.setValueAtTime(0.9, at).exponentialRampToValueAtTime(0.01, at + 2 * NOTE_S);
      tone.connect(volume).connect(this.audio.destination);
      tone.start(at);
      tone.stop(at + 2 * NOTE_S);
    }
  }
}

export function vibrate(pattern: number[]) {
  if ("vibrate" in navigator) navigator.vibrate(pattern);
}

/** The browser lets the lock go whenever the page is hidden, so call `keep` often. */
export class Wakefulness {
  /** The phone will not do it, as when it is saving power. */
  isRefused = false;
  private lock?: WakeLockSentinel;
  private isAsking = false;

  async keep(isWanted: boolean) {
    const isHeld = this.lock?.released === false;
    if (isHeld && !isWanted) await this.lock?.release();
    if (isHeld || !isWanted || this.isAsking || document.hidden) return;
    this.isAsking = true;
    try {
      this.lock = await navigator.wakeLock.request("screen");
      this.isRefused = false;
    } catch {
      this.isRefused = true;
    }
    this.isAsking = false;
  }
}

/** One of the driver's own choices on this phone. The first value is the usual one. */
function preference<const Value extends string>(name: string, values: [Value, ...Value[]]) {
  const key = `flagfall.${name}`;
  return {
    values,
    get: () => values.find((value) => value === localStorage.getItem(key)) ?? values[0],
    set: (value: string) => localStorage.setItem(key, value),
  };
}

export const navigationApp = preference("navigation", ["phone", "google", "waze"]);
export const positionSource = preference("position", ["phone", "tracker"]);
export const theme = preference("theme", ["auto", "day", "night"]);

export function navigationAddress({ latitude = 0, longitude = 0 }: LatLng): string {
  const point = `${latitude.toFixed(6)},${longitude.toFixed(6)}`;
  const app = navigationApp.get();
  if (app === "waze") return `https://waze.com/ul?ll=${point}&navigate=yes`;
  if (app === "phone" && navigator.userAgent.includes("Android")) return `geo:${point}?q=${point}`;
  if (app === "phone" && /iPhone|iPad|Macintosh/.test(navigator.userAgent))
    return `https://maps.apple.com/?daddr=${point}&dirflg=d`;
  return `https://www.google.com/maps/dir/?api=1&destination=${point}&travelmode=driving`;
}

export function applyTheme() {
  const isNight =
    theme.get() === "auto" ? matchMedia("(prefers-color-scheme: dark)").matches : theme.get() === "night";
  document.documentElement.classList.toggle("night", isNight);
}
