// What a text finds, whatever its case: the name or site that it spells, or failing that all that hold it.
import { reachOfSample } from './computing.js';
import { data } from './run.js';
import { accountsIn } from './totals.js';
import { timing } from './view.js';

/** @param {string} wanted @param {Slice} slice */
function isWholeWord(wanted, slice) {
	const { profile, whole } = timing();
	return [profile.rows.map(({ name }) => name), data.report.words, whole.words, slice.words]
		.some(words => words.some(word => word.length === wanted.length && word.toLowerCase() === wanted));
}

/** @template Key @param {(key: Key) => boolean} test */
function remembered(test) {
	/** @type {Map<Key, boolean>} */
	const known = new Map();
	return (/** @type {Key} */ key) => {
		const result = known.get(key) ?? test(key);
		known.set(key, result);
		return result;
	};
}

export class Search {
	/** The diagnosis writes a routine with parentheses.
	 * @param {string} text @param {Slice} slice */
	constructor(text, slice) {
		const typed = text.trim().toLowerCase(), isKnown = typed !== '' && isWholeWord(typed, slice);
		const wanted = isKnown ? typed : typed.replace(/\(\)$/, '');
		const isWhole = isKnown || (wanted !== typed && isWholeWord(wanted, slice));
		this.slice = slice;
		this.isActive = wanted !== '';
		this.matches = remembered((/** @type {string} */ word) =>
			this.isActive && (isWhole ? word.toLowerCase() === wanted : word.toLowerCase().includes(wanted)));
		/** @type {(frame: StackFrame | null) => boolean} */
		this.leadsThrough = remembered(frame =>
			!!frame && (this.matches(frame.routine) || this.matches(frame.site) || this.leadsThrough(frame.caller)));
	}

	/** @param {{name: string, site: string, asking: string}} code */
	names({ name, site, asking }) {
		return this.matches(name) || this.matches(site) || this.matches(asking);
	}

	/** Itself, or a routine on its path.
	 * @param {Item} item */
	finds({ kind, attrs, shape }) {
		return kind === 'wait' ? this.matches(attrs) : this.names(shape) || this.leadsThrough(shape.path);
	}

	/** @param {Track} track */
	itemsOn({ spans, moments, samples, waits }) {
		return this.isActive ? [spans, moments, samples, waits].flatMap(items => items.filter(this.finds, this)) : [];
	}

	/** @param {Track} track */
	timesOn(track) {
		return this.itemsOn(track).map(item => item.kind === 'sample' ? reachOfSample(track, item) : item);
	}

	/** The bins of a summary in which these rows have some of it.
	 * @param {Scope} scope */
	binsIn(scope) {
		const edges = this.isActive && this.slice.ledger?.edges || [];
		const accounts = edges.length ? accountsIn(this.slice, scope).filter(this.names, this) : [];
		return edges.slice(1).flatMap((end, bin) =>
			accounts.some(({ counts, times }) => counts[bin] || times[bin]) ? { start: edges[bin], end } : []);
	}
}
