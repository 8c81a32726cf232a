// The console's sounds, and the notice that the browser has blocked them.
import { el, show } from "../ui/dom";
import { t } from "../ui/words";

/** In hertz. One rises and the other falls, so that they can be told apart with a phone at the other ear. */
const TUNES = { attention: [660, 880, 1100], lost: [520, 390, 260] };
const NOTE_S = 0.18;
/** Sound that is allowed still takes a moment to start. */
const START_MS = 700;

export class Sounds {
  private readonly audio = new AudioContext();
  private siren: OscillatorNode[] = [];
  /** It also plays a sound, to set the volume by. */
  readonly control = el("button", { type: "button", class: "sound" }, t("desk.testSound"));

  constructor(signal: AbortSignal) {
    const { audio, control } = this;
    const render = () => {
      const isBlocked = audio.state !== "running";
      control.classList.toggle("blocked", isBlocked);
      show(control, t(isBlocked ? "desk.soundBlocked" : "desk.testSound"));
    };
    audio.addEventListener("statechange", render, { signal });
    setTimeout(render, START_MS);
    // It fails if the click was on Sign out, which closes the sound.
    const resume = () => audio.resume().catch(() => undefined);
    // A browser allows sound once the page has been clicked or typed in.
    for (const gesture of ["click", "keydown"]) {
      addEventListener(gesture, () => void resume(), { signal, capture: true });
    }
    control.addEventListener("click", () => void resume().then(() => this.play("attention")));
    signal.addEventListener("abort", () => void audio.close());
  }

  play(tune: keyof typeof TUNES) {
    const { audio } = this;
    // Or all that was missed would sound at once, at the first click.
    if (audio.state !== "running") return;
    for (const [index, frequency] of TUNES[tune].entries()) {
      const startS = audio.currentTime + index * NOTE_S;
      const [note, volume] = [
        new OscillatorNode(audio, { type: "triangle", frequency }),
        new GainNode(audio),
      ];
      volume.gain.setValueAtTime(0.5, startS).exponentialRampToValueAtTime(0.001, startS + 3 * NOTE_S);
      note.connect(volume).connect(audio.destination);
      note.start(startS);
      note.stop(startS + 3 * NOTE_S);
    }
  }

  /** One oscillator sweeps the other, so it wails on with no timer, however the tab is throttled. */
  setSiren(isOn: boolean) {
    const { audio } = this;
    if (isOn === this.siren.length > 0) return;
    for (const oscillator of this.siren.splice(0)) oscillator.stop();
    if (!isOn) return;
    const tone = new OscillatorNode(audio, { type: "sawtooth", frequency: 900 });
    const sweep = new OscillatorNode(audio, { frequency: 1.5 });
    sweep.connect(new GainNode(audio, { gain: 300 })).connect(tone.frequency);
    tone.connect(new GainNode(audio, { gain: 0.35 })).connect(audio.destination);
    this.siren = [tone, sweep];
    for (const oscillator of this.siren) oscillator.start();
  }
}
