// A finding's run as it was measured, above the run that is predicted with the finding fixed.
import { make } from './dom.js';
import { humanCount } from './format.js';
import { data, traceFolder } from './run.js';
import { sketchLegend, sketchPair } from './sketch.js';
import { pageCommand } from './view.js';

/** @param {string} title @param {Sketch[]} sketches */
function beforeAndAfter(title, [measured, predicted]) {
	return sketchPair(title, [{ label: 'As it ran', sketch: measured }, { label: 'Predicted', sketch: predicted }]);
}

/** @param {string} settings */
function wayToPrediction(settings) {
	const folder = `${data.view}whatif/${settings}/`;
	if (!traceFolder)
		return make('p.faint', 'The predicted run has a page of its own: ',
			make('code.command', pageCommand(folder, 'predicted.html')));
	const link = Object.assign(make('a', folder),
		{ href: `../whatif/${encodeURIComponent(settings)}/view/index.html` });
	return make('p.faint', 'The predicted run has a page of its own, in ', link);
}

/** @param {Prediction} prediction */
export function predictionBlock({ settings, whole, steps, first = 0, last = 0 }) {
	const runs = [data.report.measured ?? whole, whole];
	const which = last > first ? `Steps ${humanCount(first)} to ${humanCount(last)}` : `Step ${humanCount(first)}`;
	return make('div.prediction',
		make('div.halves', beforeAndAfter('The whole run', runs), steps && beforeAndAfter(which, steps)),
		sketchLegend([...runs, ...steps ?? []]), wayToPrediction(settings));
}
