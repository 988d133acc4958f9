// Decides where sites, nodes and servers go. The same grid always gets the same places.

export const WIDTH = 1280;

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const MOST_IN_A_RING = 8;
const MARGIN = 34;

export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

/** Returns the height, and maps from the names of sites and nodes and the IDs of servers. */
export function layOut(status) {
  const groups = [...Map.groupBy(status.nodes, node => node.site)];
  const order = walk(status);
  const rank = ([, [first]]) => order.indexOf(first.server);
  groups.sort((a, b) => rank(a) - rank(b) || a[0].localeCompare(b[0]));
  const height = status.nodes.length <= 16 ? groups.length > 2 ? 480 : 360 : groups.length > 2 ? 640 : 500;
  const sites = placeSites(groups, height);
  const nodes = new Map(sites.flatMap(placeNodes));
  return {height, sites, nodes, servers: placeServers(status, sites, height)};
}

/** Lists the servers depth first. With their sites in that order, the links of a tree do not cross. */
function walk(status) {
  const seen = new Set();
  const visit = id => {
    if (!seen.has(id)) {
      seen.add(id);
      status.links.filter(ends => ends.includes(id)).flat().forEach(visit);
    }
  };
  status.servers.forEach(server => visit(server.id));
  return [...seen];
}

/** Puts discs round an ellipse, as large as they can be if they leave its middle to the servers. */
function placeSites(groups, height) {
  const centre = {x: WIDTH / 2, y: height / 2};
  const most = Math.max(...groups.map(([, members]) => members.length));
  const rings = [0, 0.5, 0.25, 0.75].map(turn => spread(groups.length, turn, WIDTH / height));
  for (let room = centre.y - MARGIN; ; room *= 0.96) {
    for (const ring of rings) {
      const sites = groups.map(([name, members], i) => {
        const r = room * Math.max(0.55, Math.sqrt(members.length / most));
        const reach = groups.length === 1 ? r / 2 : centre.x - Math.max(r, 60) - (groups.length === 2 ? 140 : MARGIN);
        return {name, members, r, x: centre.x + reach * ring[i].x, y: centre.y + (centre.y - MARGIN - r) * ring[i].y};
      });
      const fits = (site, i) => distance(site, centre) > site.r + 150 &&
        sites.slice(i + 1).every(other => distance(site, other) > 1.25 * (site.r + other.r));
      if (sites.length === 1 || room < 4 || sites.every(fits)) {
        return sites;
      }
    }
  }
}

/** Returns points of the unit circle that are evenly spaced once it is stretched to an ellipse. */
function spread(count, turn, stretch) {
  const points = [];
  let length = 0;
  for (let step = 0; step <= 720; step++) {
    const angle = Math.PI * (1 + step / 360);
    points.push({x: Math.cos(angle), y: Math.sin(angle), length});
    length += Math.hypot(stretch * Math.sin(angle), Math.cos(angle));
  }
  const whole = points.at(-1).length;
  return Array.from({length: count}, (_, i) => points.find(p => p.length >= (i + turn) * whole / count));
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
