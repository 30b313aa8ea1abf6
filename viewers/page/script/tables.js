// Tables of figures. A figure shows three digits, and keeps all of them as its value and its title.
import { make } from './dom.js';
import { filePercent, humanBytes, humanCount, humanTime, seconds, withoutNamespaces } from './format.js';

/** @param {number} value @param {string} text @param {string} exact */
export function figure(value, text, exact = '') {
	return Object.assign(make('data', text), { value: String(value), title: exact });
}

/** @param {number} time */
export const timeFigure = time => figure(time, humanTime(time), `${time < 0 ? '-' : ''}${seconds(Math.abs(time))} s`);

/** @param {number | null} count */
export const countFigure = count => count === null ? '-' : figure(count, humanCount(count));

/** @param {number | null} bytes */
export const bytesFigure = bytes => bytes === null ? '-' :
	figure(bytes, humanBytes(bytes), `${humanCount(bytes)} bytes`);

/** @param {number} part @param {number} whole 0 if it is not known */
export const percentFigure = (part, whole) => whole ? filePercent(part, whole) : '-';

/** A bar of one or more parts.
 * @param {[number, string][]} parts each one's share and colour */
export function meter(...parts) {
	return make('span.meter', ...parts.map(([share, colour]) => {
		const part = make('span');
		part.style.width = `${100 * Math.max(0, Math.min(1, share || 0))}%`;
		part.style.background = colour;
		return part;
	}));
}

/** @param {string} tag @param {Child} content */
function tableCell(tag, content) {
	return make(content instanceof Element && content.matches('.meter, .meters') ? `${tag}.bar` : tag, content);
}

/** @param {Child[]} cells */
export const tableRow = (...cells) => make('tr', ...cells.map(cell => tableCell('td', cell)));

/** A column without a heading is one of bars.
 * @param {string[]} headings @param {HTMLElement[]} rows */
export function makeTable(headings, rows) {
	const body = make('tbody');
	for (const row of rows)
		body.append(row);
	return make('table', make('thead', make('tr', ...headings.map(text => make(text ? 'th' : 'th.bar', text)))), body);
}

/** A name that may be cut short.
 * @param {string | null} name */
export const nameCell = name =>
	Object.assign(make('span', withoutNamespaces(name || '-')), { title: name ?? '' });

/** @param {number} more the rows that are left out @param {string} file that has them */
export const moreRows = (more, file) => more > 0 && make('p.faint', `${file} has ${humanCount(more)} more.`);
