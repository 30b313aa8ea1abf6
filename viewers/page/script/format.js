// Numbers as people read them, and as paths spell them.

const TIME_UNITS = ['ns', 'µs', 'ms', 's'];
const BYTE_UNITS = ['bytes', 'kB', 'MB', 'GB', 'TB', 'PB'];

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/** @param {number} amount @param {string[]} units each a thousand of the one before */
function inUnits(amount, units) {
	let unit = 0;
	for (; Math.abs(amount) >= 999.5 && unit + 1 < units.length; unit++)
		amount /= 1000;
	return `${Math.abs(amount) >= 999.5 ? Math.round(amount) : Number(amount.toPrecision(3))} ${units[unit]}`;
}

/** @param {number} time */
export const humanTime = time => time ? inUnits(time, TIME_UNITS) : '0 s';

/** @param {number} bytes */
export const humanBytes = bytes => bytes === 1 ? '1 byte' : inUnits(Math.round(bytes), BYTE_UNITS);

/** @param {number} count */
export const humanCount = count => String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');

/** @type {(count: number, one: string) => string} */
export const plural = (count, one) => `${humanCount(count)} ${one}${Math.round(count) === 1 ? '' : 's'}`;

/** @param {number} share */
export function humanShare(share) {
	return share > 0 && share < 0.001 ? '<0.1%' : `${(100 * share).toFixed(share && share < 0.0995 ? 1 : 0)}%`;
}

/** With two decimals, as the files have it. Their printf rounds a half to the even digit.
 * @param {number} part @param {number} whole */
export function filePercent(part, whole) {
	const percent = 100 * part / whole, isHalf = Number.isInteger(8 * percent) && !Number.isInteger(4 * percent);
	return `${(isHalf ? Math.round(50 * percent) / 50 : percent).toFixed(2)}%`;
}

/** Of seconds in one of the tree's tables.
 * @param {number} time */
export const nanoseconds = time => Math.round(1e9 * time);

/** @param {string} text */
export const capitalized = text => text.charAt(0).toUpperCase() + text.slice(1);

/** Without its outer ones, until it fits or has only so many parts: a class and its method, unless told.
 * @param {string} name @param {number} room in letters */
export function withoutNamespaces(name, room = 0, parts = 2) {
	let rest = name;
	while (rest.length > room && /^\w+::/.test(rest) && rest.split('::').length > parts)
		rest = rest.replace(/^\w+::/, '');
	return rest;
}

/** As much of a name as fits. "Send" says more than "MPI_S…", and a method more than its class.
 * @param {string} name @param {number} room in letters */
export function shortName(name, room) {
	const rest = withoutNamespaces(name.length > room ? name.replace(/^(MPI|pvm)_/, '') : name, room, 1);
	return rest.length <= room ? rest : room >= 6 ? `${rest.slice(0, room - 1)}…` : '';
}

/** @param {string} text */
export const shellWord = text => /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll('\'', '\'\\\'\'')}'`;

/** Seconds, to the nanosecond and no further.
 * @param {number} time */
export function seconds(time) {
	const digits = String(Math.round(time)).padStart(10, '0');
	return `${digits.slice(0, -9)}.${digits.slice(-9)}`.replace(/\.?0*$/, '');
}

/** A moment, in the unit that suits `latest`, with enough digits to tell apart moments that are `step` apart.
 * @param {number} time @param {number} step @param {number} latest */
export function humanMoment(time, step, latest) {
	const unit = clamp(Math.floor(Math.log10(Math.max(1, latest)) / 3), 0, 3);
	const decimals = clamp(3 * unit - Math.floor(Math.log10(step) + 1e-9), 0, 3 * unit);
	return `${(time / 1000 ** unit).toFixed(decimals)} ${TIME_UNITS[unit]}`;
}

/** The least of 1, 2, 5, 10 and so on that is at least `least`.
 * @param {number} least */
export function roundStep(least) {
	const power = 10 ** Math.floor(Math.log10(Math.max(1, least)));
	return power * ([1, 2, 5].find(factor => factor * power >= least) ?? 10);
}

/** How many of `count` things go together to make at most `most` groups: 1, 2, 4 and so on.
 * @type {(count: number, most: number) => number} */
export const groupSize = (count, most) => 2 ** Math.max(0, Math.ceil(Math.log2(count / Math.max(1, most))));
