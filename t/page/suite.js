// The list of tests, and what several of their files use.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

export const COLOURS = {
	computing: '#9dd0f2', waiting: '#d55e00', collective: '#c98bc0', receiving: '#009e73', io: '#f0e442',
	sending: '#0072b2', unfinished: '#9c1040',
};

const UNITS = { 'ns': 1, 'µs': 1e3, 'ms': 1e6, 's': 1e9, 'kB': 1e3, 'MB': 1e6, 'GB': 1e9, 'TB': 1e12 };

/** @typedef {(viewer: import('./browser.js').Viewer) => Promise<void>} Run */

/** @type {{title: string, run: Run, lack?: string | false}[]} */
export const tests = [];

/** @param {string} title @param {Run} run @param {string | false} [lack] why it cannot run here */
export const test = (title, run, lack) => tests.push({ title, run, lack });

/** @param {number[]} got @param {number[]} wanted @param {number} slack */
export function near(got, wanted, slack) {
	assert.ok(wanted.every((value, i) => Math.abs(got[i] - value) <= slack), `${got} is not near ${wanted}`);
}

/** @param {string[]} words traces, then paths */
export async function cat(...words) {
	return (await promisify(execFile)('aimsfs', ['cat', ...words], { maxBuffer: Infinity })).stdout;
}

/** The rows of each.
 * @param {string | string[]} traces @param {string[]} paths */
export async function tables(traces, ...paths) {
	const text = await cat(...[traces].flat(), ...paths.map(path => `${path}.json`));
	return text.split(/(?<=^[\]}]\n)/m).map(json => JSON.parse(json));
}

/** @param {number} seconds */
export const ns = seconds => Math.round(seconds * 1e9);

/** A cell of Viewer.rows as the files would have it: a figure's value, once its text is seen to say the same.
 * @param {{value: number, text: string} | string} cell */
export function valueOf(cell) {
	if (typeof cell === 'string')
		return cell === '-' ? null : /^[-+]?[\d.]+%$/.test(cell) ? parseFloat(cell) : cell;
	const [digits, unit] = cell.text.replaceAll(',', '').split(' ');
	near([Number(digits) * (UNITS[unit] ?? 1)], [cell.value], unit in UNITS ? Math.abs(cell.value) * 0.00501 : 0);
	return cell.value;
}

/** @param {import('./browser.js').Viewer} viewer @param {string} selector */
export const valuesIn = async (viewer, selector) => (await viewer.rows(selector)).map(row => row.map(valueOf));

/** @param {unknown[][]} got @param {unknown[][]} wanted @param {string} [what] */
export function sameRows(got, wanted, what = 'rows') {
	const [left, right] = [got, wanted].map(rows => rows.map(row => JSON.stringify(row)).sort());
	assert.deepEqual({ [what]: left }, { [what]: right });
}
