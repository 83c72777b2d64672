// The strips of colour that show each sample's cluster and annotations.

const MOST_TRACKS = 6;
const tracked = placesOf(membersOf(data.tracked));

// Each track takes up the palette where the one before left off, so that neighbours look different.
function firstColour(track) {
  const all = [...data.groupings, ...data.tracks];
  return all.slice(0, all.indexOf(track)).reduce((sum, { levels }) => sum + (levels?.length ?? 0), 0);
}

// The groupings and annotations of these samples. Annotations among the `hits` come first.
function sampleTracks(positions, hits = [], most = MOST_TRACKS) {
  const hitsOf = (track) => hits.filter(([name]) => name === track.name);
  const rank = (track) => (hitsOf(track).length ? hits.indexOf(hitsOf(track)[0]) : hits.length);
  const strip = (track, scale) =>
    ({ ...scale, values: positions.map((position) => track.values[tracked.get(position)]) });
  return [
    ...data.groupings.map((track) => strip(track, groupingScale(track, firstColour(track)))),
    ...[...data.tracks].sort((a, b) => rank(a) - rank(b)).slice(0, most).map((track) =>
      strip(track, trackScale(track, firstColour(track), hitsOf(track).map(([, value]) => value)))),
  ];
}

// The names and tracks of a figure's columns, which are samples unless it brings its own.
function columnsOf(content, most) {
  if (content.samples) {
    const { samples: at } = content;
    return { names: at.map(samples.label), tracks: sampleTracks(at, [], most) };
  }
  return { names: content.names,
    tracks: content.tracks.map((track) => ({ ...groupingScale(track), values: track.values })) };
}
