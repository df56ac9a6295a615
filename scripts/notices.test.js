'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { linkedModules, render } = require('./notices');
const { TARGETS } = require('./payload');

test('the notices hold what is linked, and nothing else', () => {
  const text = render(linkedModules(TARGETS));
  assert.match(text, /^The Go runtime and standard library, go/m);
  assert.match(text, /^github\.com\/go-git\/go-git\/v5@v\S+\n=+\n\n--- LICENSE ---\s+Apache License/m);
  assert.match(text, /^--- NOTICE ---$/m);
  assert.match(text, /Its source is the Go module github\.com\/hashicorp\/go-retryablehttp@v/);
  assert.doesNotMatch(text, /stretchr\/testify@|^adoagent@/m);
});

test('a module without a licence stops the packaging', () => {
  const bare = { name: 'example.com/bare@v1.0.0', root: 'bare', files: [] };
  assert.throws(() => render([bare]), /example\.com\/bare@v1\.0\.0 has no licence/);
});
