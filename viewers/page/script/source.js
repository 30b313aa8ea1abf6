// The lines of source around a site, and the path of routines that leads to it.
import { make } from './dom.js';
import { withoutNamespaces } from './format.js';

const PATH_FRAMES_SHOWN = 6;

/** @type {Map<string, Excerpt>} */
const excerpts = new Map();

/** @param {Excerpt[]} sources */
export function addSources(sources) {
	for (const excerpt of sources)
		excerpts.set(excerpt.site, excerpt);
}

/** @param {string} site */
export const hasSource = site => excerpts.has(site);

/** @param {string} site */
const fileOf = site => site.slice(0, site.lastIndexOf(':'));

/** The first and the last line between two sites, if they stand in that order in one file.
 * @param {string} after @param {string} site */
export function linesBetween(after, site) {
	const [first, last] = [(excerpts.get(after)?.line ?? NaN) + 1, (excerpts.get(site)?.line ?? NaN) - 1];
	return fileOf(after) === fileOf(site) && first <= last ? [first, last] : [];
}

/** @param {string[]} lines */
function unindented(lines) {
	const common = Math.min(...lines.filter(text => text.trim()).map(text => text.search(/\S/)));
	return lines.map(text => text.slice(common));
}

/**
 * @param {string} site
 * @param {number[]} [marked] the first and the last line to mark, or none; the site's own unless told
 */
export function sourceBlock(site, marked, around = Infinity) {
	const excerpt = excerpts.get(site);
	if (!excerpt)
		return false;
	const [first, last] = marked ?? [excerpt.line, excerpt.line], middle = last ?? excerpt.line;
	const top = Math.max(excerpt.first, middle - around);
	const lines = unindented(excerpt.text.slice(top - excerpt.first, middle + around + 1 - excerpt.first));
	const digits = String(top + lines.length).length;
	return make('pre', ...lines.map((text, i) => make(
		top + i >= first && top + i <= last ? 'mark' : top + i === excerpt.line ? 'b' : 'span',
		make('span.number', String(top + i).padStart(digits)), `  ${text}`)));
}

/** @param {string[]} names from the outermost; the last is marked */
export function pathBlock(names) {
	const shown = names.slice(-PATH_FRAMES_SHOWN);
	return names.length > 1 && make('pre.path', ...shown.map((name, i) =>
		make(i === shown.length - 1 ? 'mark' : 'span',
			`${' '.repeat(i)}${i ? '└ ' : ''}${withoutNamespaces(name)}`)));
}
