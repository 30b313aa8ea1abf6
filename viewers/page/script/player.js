// Moves the moment: playing, stepping and scrubbing.
import { byId, inputById, make, setText } from './dom.js';
import { humanMoment } from './format.js';
import { nextChange } from './moment.js';
import { SPEEDS, change, currentSlice, pan, reveal, timing, view } from './view.js';

const WINDOW_MILLISECONDS = 10000;

/** The time of the latest frame while playing, else null.
 * @type {number | null} */
let playedAt = null;

function pause() {
	playedAt = null;
	setText('play', 'Play');
}

export function togglePlay() {
	const { whole } = timing();
	if (playedAt !== null) {
		pause();
		change({ at: roundMoment(view.at) });
		return;
	}
	playedAt = performance.now();
	setText('play', 'Pause');
	reveal(view.at >= whole.until ? whole.from : view.at);
}

/** Called for each frame. At the window's edge the window turns over, like a page. */
export function advance() {
	if (playedAt === null)
		return;
	const now = performance.now(), length = view.until - view.from;
	const at = view.at + Math.min(now - playedAt, 250) / WINDOW_MILLISECONDS * view.speed * length;
	playedAt = now;
	if (at >= timing().whole.until)
		pause();
	if (at > view.until)
		pan(length, 0);
	change({ at });
}

/** @param {1 | -1} direction */
export function stepMoment(direction) {
	pause();
	reveal(nextChange(currentSlice(), direction));
}

/** The power of ten that the window resolves. */
const clockStep = () => 10 ** Math.max(0, Math.floor(Math.log10((view.until - view.from) / 1000)));

/** For a moment that the mouse gives.
 * @param {number} time */
export const roundMoment = time => Math.round(time / clockStep()) * clockStep();

/** At rest it has all the moment's digits, so that each step shows. */
function clockText() {
	let step = clockStep();
	while (playedAt === null && step > 1 && Math.round(view.at) % step)
		step /= 10;
	return humanMoment(view.at, step, view.until);
}

export function showPlayer() {
	const { from, until } = timing().whole;
	inputById('scrubber').valueAsNumber = (view.at - from) / (until - from);
	inputById('speed').value = String(view.speed);
	setText('clock', clockText());
}

export function startPlayer() {
	byId('speed').append(...SPEEDS.map(speed => Object.assign(make('option', `${speed}×`), { value: speed })));
	byId('speed').addEventListener('change', () => change({ speed: Number(inputById('speed').value) }));
	byId('play').addEventListener('click', togglePlay);
	byId('forward').addEventListener('click', () => stepMoment(1));
	byId('back').addEventListener('click', () => stepMoment(-1));
	byId('scrubber').addEventListener('input', () => {
		const { from, until } = timing().whole;
		reveal(roundMoment(from + inputById('scrubber').valueAsNumber * (until - from)));
	});
}
