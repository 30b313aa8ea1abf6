// The call tree of the whole run, as tally/calltree has it.
import { data } from './run.js';

function decodeTree() {
	const { tree, words } = data.report;
	/** @type {Branch[]} the latest at each depth */
	const open = [];
	const all = tree.map(([depth, name, site, state, calls, inclusive, exclusive], index) => {
		/** @type {Branch} */
		const branch = {
			index, depth, state, calls, inclusive, exclusive, name: depth ? words[name] : 'all threads',
			site: words[site], parent: open[depth - 1] ?? null, children: [],
		};
		branch.parent?.children.push(branch);
		return open[depth] = branch;
	});
	for (const { children } of all)
		children.sort((a, b) => b.inclusive - a.inclusive);
	return all;
}

/** The root is the first. */
export const branches = decodeTree();

/** From the root down to it.
 * @param {Branch} branch */
export function lineageOf(branch) {
	const lineage = [];
	for (let at = /** @type {Branch | null} */ (branch); at; at = at.parent)
		lineage.unshift(at);
	return lineage;
}

/** @param {Branch} branch */
export const namesTo = branch => lineageOf(branch).slice(1).map(({ name }) => name);

/** The branch of the last name whose callers agree furthest with the others; of several, the costliest.
 * @param {string[]} names from the outermost */
export function branchOfPath(names) {
	/** @param {Branch} branch */
	const agreement = branch => {
		let count = 0;
		for (let at = branch; at.parent && at.name === names[names.length - 1 - count]; at = at.parent)
			count++;
		return count;
	};
	return branches.filter(agreement).sort((a, b) => agreement(b) - agreement(a) || b.inclusive - a.inclusive).at(0);
}
