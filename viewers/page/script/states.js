// The data that a page is given, and the states that its pictures show.
import { byId, make } from './dom.js';

/** @type {Given} */
export const given = JSON.parse(byId('data').textContent ?? '');

export const COMPUTING = 0;
export const FILE_IO = 3;
export const SENDING = 6;
export const WAITING = 8;
export const UNFINISHED = 9;
export const STATES = 10;
export const FULL_SHARE = 63;

/** @type {Look[]} */
export const looks = [...given.states,
	{ label: given.running ? 'still in the call' : 'never returned', colour: '#9c1040', dark: true }];

/** @param {Runs} runs @param {number} length */
export function expandRuns(runs, length) {
	const values = new Float64Array(length);
	let at = 0;
	for (const run of runs) {
		const [value, times] = typeof run === 'number' ? [run, 1] : run;
		values.fill(value, at, at += times);
	}
	return values;
}

/** @param {GridData} grid see SHARE_NONE in sketch.c @returns {Grid} */
export function decodeGrid(grid) {
	const planes = grid.planes.map(text => new TextEncoder().encode(text.replaceAll('!', '\\')).map(code => code - 63));
	return { ...grid, planes };
}

/** @param {{label: string, colour: string}} look */
export function legendKey({ label, colour }) {
	const patch = make('span.patch');
	patch.style.background = colour;
	return make('span', patch, label);
}
