// Decides where sites, nodes and servers go. The same grid always gets the same places.

export const WIDTH = 1280;

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const MOST_IN_A_RING = 8;
const MARGIN = 34;

export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

/** Returns the height, and maps from the names of sites and nodes and the IDs of servers. */
export function layOut(status) {
  const groups = [...Map.groupBy(status.nodes, node => node.site)];
  // Sites of one server become neighbours.
  groups.sort(([a, [ofA]], [b, [ofB]]) =>
    (ofA.server ?? '').localeCompare(ofB.server ?? '') || a.localeCompare(b));
  const height = groups.length > 2 ? 620 : status.nodes.length > 16 ? 500 : 360;
  const sites = placeSites(groups, height);
  const nodes = new Map(sites.flatMap(placeNodes));
  return {height, sites, nodes, servers: placeServers(status, sites, height)};
}

/** Puts discs round an ellipse, as large as they can be without touching. */
function placeSites(groups, height) {
  const most = Math.max(...groups.map(([, members]) => members.length));
  for (let room = height / 2 - MARGIN; ; room *= 0.96) {
    const reach = {x: WIDTH / 2 - MARGIN - Math.max(room, 60), y: height / 2 - MARGIN - room};
    const centres = groups.length === 1 ? [{x: -room / 2, y: 0}] : spread(groups.length, reach);
    const fits = centres.every((a, i) =>
      centres.slice(i + 1).every(b => distance(a, b) > 2.3 * room) &&
      (groups.length === 1 || Math.hypot(a.x, a.y) > room + 80));
    if (fits || room < 4) {
      return groups.map(([name, members], i) => ({
        name,
        members,
        x: WIDTH / 2 + centres[i].x * (groups.length === 2 ? 0.8 : 1),
        y: height / 2 + centres[i].y,
        r: room * Math.max(0.55, Math.sqrt(members.length / most)),
      }));
    }
  }
}

/** Returns points at equal steps along an ellipse, which equal angles would not give. */
function spread(count, reach) {
  const start = count === 2 ? Math.PI : count % 2 ? -Math.PI / 2 : Math.PI + Math.PI / count;
  const points = [];
  let length = 0;
  for (let step = 0; step <= 720; step++) {
    const angle = start + step * Math.PI / 360;
    const point = {x: reach.x * Math.cos(angle), y: reach.y * Math.sin(angle)};
    length += step ? distance(point, points.at(-1)) : 0;
    points.push({...point, length});
  }
  return Array.from({length: count}, (_, i) => points.find(p => p.length >= i * length / count));
}

/** A few nodes stand in a ring with room for their names, and many like a sunflower's seeds. */
function placeNodes(site) {
  const count = site.members.length;
  const ring = count <= MOST_IN_A_RING;
  const r = Math.max(0.6, Math.min(8, site.r / 6, 0.4 * site.r / Math.sqrt(count)));
  return site.members.map((node, i) => {
    const angle = ring ? 2 * Math.PI * (i + 0.5) / count + (count === 2 ? 0.3 : 0) : i * GOLDEN_ANGLE;
    const out = site.r * (count === 1 ? 0 : ring ? 0.6 : 0.92 * Math.sqrt((i + 0.5) / count));
    const x = site.x + out * Math.cos(angle);
    const y = site.y + out * Math.sin(angle);
    return [node.name, {node, site, x, y, r, named: ring && site.r > 20 + 9 * count}];
  });
}

/** Starts each server between the centre and its nodes, and then moves it clear of all else. */
function placeServers(status, sites, height) {
  const centre = {x: WIDTH / 2, y: height / 2};
  const servers = status.servers.map((server, i) => {
    const served = sites.filter(site => site.members.some(node => node.server === server.id));
    const pull = 0.5 / Math.max(1, status.links.filter(ends => ends.includes(server.id)).length);
    const towards = axis => centre[axis] +
      pull * served.reduce((sum, site) => sum + site[axis] - centre[axis], 0) / (served.length || 1);
    return {server, served, x: towards('x') + Math.cos(i), y: towards('y') + Math.sin(i)};
  });
  for (let round = 0; round < 20; round++) {
    for (const one of servers) {
      servers.forEach(other => other !== one && keepAway(one, other, 130));
      sites.forEach(site => keepAway(one, site, site.r + (sites.length === 1 ? 160 : 56)));
      one.x = Math.min(WIDTH - 2 * MARGIN, Math.max(2 * MARGIN, one.x));
      one.y = Math.min(height - 2 * MARGIN, Math.max(MARGIN, one.y));
    }
  }
  return new Map(servers.map(place => [place.server.id, place]));
}

function keepAway(point, obstacle, least) {
  const gap = distance(point, obstacle) || 1;
  const push = Math.max(0, least - gap) / gap / 2;
  point.x += (point.x - obstacle.x) * push;
  point.y += (point.y - obstacle.y) * push;
}
