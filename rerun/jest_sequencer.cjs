// The test sequencer of `flakewarden run`. It repeats the first run's files in their order,
// which is in order.json beside this file. Jest's own would start with those that failed.
const fs = require('fs');
const path = require('path');

/** @type {{ files: string[], overlapped: boolean, partial: boolean }} */
const first = JSON.parse(fs.readFileSync(path.join(__dirname, 'order.json'), 'utf8'));
const places = new Map([...new Set(first.files)].map((file, place) => [path.resolve(file), place]));

/** @typedef {{ path: string, duration?: number }} Test */

module.exports = class {
  /** @param {Test[]} tests */
  shard(tests) {
    return tests;
  }

  /** @param {Test[]} tests */
  sort(tests) {
    const ran = tests.filter((test) => first.partial || places.has(test.path));
    // Jest runs a few files one by one if it knows them to be quick, and otherwise starts workers.
    if (!first.overlapped) ran.forEach((test) => (test.duration = 1));
    return ran.sort((a, b) => (places.get(a.path) ?? places.size) - (places.get(b.path) ?? places.size));
  }

  cacheResults() {}
};
