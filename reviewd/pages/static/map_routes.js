// Finds courses for the map's arrows on a fine grid, around the cells and the headings and apart from each other.

const MAP_STEP = 6;
const MAP_DIRECTIONS = [[1, 0], [0, 1], [-1, 0], [0, -1]];
// In steps. Sharing a track or touching an arrowhead is the last resort, so that there is always a course.
const MAP_COSTS = { turn: 5, crossing: 7, beside: 0.5, close: 1, frame: 8, outside: 4, shared: 25, head: 60, blocked: 400 };
const MAP_HEAD_ROOM = 8;

class MapRouter {
  // Arrows avoid the `obstacles`, and do not run along the lines of the `frames`. Both are rectangles in the map's
  // own coordinates. The grid reaches two steps beyond the map's sides.
  constructor(width, height, obstacles, frames) {
    this.columns = Math.floor(width / MAP_STEP) + 5;
    this.rows = Math.floor(height / MAP_STEP) + 3;
    // What it costs to enter each point: horizontally, and vertically.
    this.costs = [0, 1].map(() => new Float32Array(this.columns * this.rows).fill(1));
    for (const box of obstacles) {
      for (const point of this.pointsIn(box, 2)) this.raise(point, MAP_COSTS.blocked, MAP_COSTS.blocked);
      for (const point of this.pointsIn(box, 4)) this.raise(point, MAP_COSTS.close, MAP_COSTS.close);
    }
    for (const [left, right] of [[-2 * MAP_STEP, 0], [width, width + 2 * MAP_STEP]]) {
      for (const point of this.pointsIn({ left, right, top: 0, bottom: height }, 0)) this.raise(point, 0, MAP_COSTS.outside);
    }
    for (const box of frames) {
      const line = (ends) => this.pointsIn({ ...box, ...ends }, 2.5);
      for (const y of [box.top, box.bottom]) for (const point of line({ top: y, bottom: y })) this.raise(point, MAP_COSTS.frame, 0);
      for (const x of [box.left, box.right]) for (const point of line({ left: x, right: x })) this.raise(point, 0, MAP_COSTS.frame);
    }
  }

  // Returns the corners of an arrow from one rectangle to another, and keeps later arrows away from it.
  route(from, to) {
    const states = this.search(from, to);
    if (!states.length) return [];
    this.occupy(states);
    const turns = states.filter((state, index) => index < states.length - 1 && state % 4 !== states[index + 1] % 4);
    const corners = turns.map((state) => this.position(state >> 2));
    return [this.onSide(from, states[0], 0), ...corners, this.onSide(to, states.at(-1), 2)];
  }

  // An A* search. A state is a point times four, plus the direction in which the arrow enters it.
  search(from, to) {
    const least = new Float64Array(4 * this.columns * this.rows).fill(Infinity);
    const before = new Int32Array(least.length);
    const queue = [];
    const add = (state, cost, previous) => {
      if (least[state] <= cost) return;
      least[state] = cost;
      before[state] = previous;
      const rank = Math.round(cost + distanceTo(to, this.position(state >> 2)) / MAP_STEP);
      (queue[rank] ??= []).push(state);
    };
    for (const [state, cost] of this.ports(from)) add(state, cost + this.costs[state % 2][state >> 2], -1);
    const entries = new Map(this.ports(to).map(([state, cost]) => [state ^ 2, cost]));
    for (let rank = 0; rank < queue.length; rank++) {
      for (const state of queue[rank] ?? []) {
        const cost = least[state];
        if (entries.has(state)) return this.wayTo(state, before);
        const hasRoomToTurn = distanceTo(to, this.position(state >> 2)) >= MAP_HEAD_ROOM;
        for (const turn of hasRoomToTurn ? [0, 1, 3] : [0]) {
          const direction = (state + turn) % 4;
          const point = this.neighbour(state >> 2, direction);
          if (point === undefined) continue;
          const next = point * 4 + direction;
          const extra = (turn ? MAP_COSTS.turn + this.costs[direction % 2][state >> 2] : 0) + (entries.get(next) ?? 0);
          add(next, cost + this.costs[direction % 2][point] + extra, state);
        }
      }
    }
    return [];
  }

  wayTo(last, before) {
    const states = [];
    for (let state = last; state >= 0; state = before[state]) states.unshift(state);
    return states;
  }

  // Returns the states just outside a rectangle that lead away from it. The middle of a side costs least.
  ports(box) {
    return this.pointsIn(box, MAP_STEP + 2).flatMap((point) => {
      const [x, y] = this.position(point);
      const gaps = [x - box.right, y - box.bottom, box.left - x, box.top - y];
      const direction = gaps.findIndex((gap) => gap > 2);
      const [place, start, end] = direction % 2 ? [x, box.left, box.right] : [y, box.top, box.bottom];
      if (direction < 0 || place < start + 5 || place > end - 5) return [];
      return [[point * 4 + direction, (1.2 * Math.abs(place - (start + end) / 2)) / MAP_STEP]];
    });
  }

  occupy(states) {
    states.forEach((state, index) => {
      const [point, axis] = [state >> 2, state % 2];
      const turns = index < states.length - 1 && states[index + 1] % 2 !== axis;
      this.costs[axis][point] += MAP_COSTS.shared;
      this.costs[1 - axis][point] += turns ? MAP_COSTS.shared : MAP_COSTS.crossing;
      for (const side of [1, 3]) this.costs[axis][this.neighbour(point, (state + side) % 4)] += MAP_COSTS.beside;
    });
    const last = states.at(-1);
    const head = [last >> 2, this.neighbour(last >> 2, (last + 1) % 4), this.neighbour(last >> 2, (last + 3) % 4)];
    for (const point of head) this.raise(point, MAP_COSTS.head, MAP_COSTS.head);
  }

  // Returns where an arrow in this state meets a rectangle: the one that it leaves, or with a `turn` of 2 enters.
  onSide(box, state, turn) {
    const [x, y] = this.position(state >> 2);
    return [[box.right, y], [x, box.bottom], [box.left, y], [x, box.top]][(state + turn) % 4];
  }

  raise(point, horizontally, vertically) {
    this.costs[0][point] += horizontally;
    this.costs[1][point] += vertically;
  }

  position(point) {
    return [((point % this.columns) - 2) * MAP_STEP, Math.floor(point / this.columns) * MAP_STEP];
  }

  pointAt(column, row) {
    const isInside = column >= 0 && column < this.columns && row >= 0 && row < this.rows;
    return isInside ? row * this.columns + column : undefined;
  }

  neighbour(point, direction) {
    const [right, down] = MAP_DIRECTIONS[direction];
    return this.pointAt((point % this.columns) + right, Math.floor(point / this.columns) + down);
  }

  pointsIn(box, margin) {
    const points = [];
    for (let row = Math.ceil((box.top - margin) / MAP_STEP); row * MAP_STEP <= box.bottom + margin; row++) {
      for (let column = Math.ceil((box.left - margin) / MAP_STEP); column * MAP_STEP <= box.right + margin; column++) {
        points.push(this.pointAt(column + 2, row));
      }
    }
    return points.filter((point) => point !== undefined);
  }
}

function distanceTo(box, [x, y]) {
  return Math.max(box.left - x, x - box.right, 0) + Math.max(box.top - y, y - box.bottom, 0);
}
