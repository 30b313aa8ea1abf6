// For the page's script and its tests. Paths are from the repository's root.
import js from '@eslint/js';
import globals from 'globals';

export default [
	js.configs.recommended,
	{
		rules: {
			'eqeqeq': 'error',
			'max-len': ['error', { code: 120, tabWidth: 4 }],
			'max-lines-per-function': ['error', 60],
			'no-shadow': 'error',
			'no-var': 'error',
			'prefer-const': ['error', { destructuring: 'all' }],
			'semi': 'error',
		},
	},
	{
		files: ['viewers/page/script/*.js'],
		languageOptions: { globals: globals.browser },
		rules: {
			// Names from a trace must stay text.
			'no-restricted-properties': ['error', ...['innerHTML', 'outerHTML', 'insertAdjacentHTML', 'write']
				.map(property => ({ property }))],
		},
	},
	{ files: ['t/page/*.js'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
