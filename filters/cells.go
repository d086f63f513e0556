package filters

import "firehose/storage/status"

// The map is a pyramid of grids, each twice as fine as the last. A box is filed
// at its own level: the finest at which it touches at most two cells each way.
// A status has the cells that it touches at its own level and all coarser ones,
// which finds every box at least as large. A box that any overlap satisfies is
// also filed as "finer" in every third of the coarser grids, where a larger place
// looks for it.

const (
	// finestLevel has cells about 1 km across.
	finestLevel = 15
	finerStep   = 3
)

// cellRange is the cells that a box touches at the finest level. Its east runs
// on past the grid's edge where the box wraps.
type cellRange struct {
	west, south, east, north int
}

func cellsOf(box status.Box) cellRange {
	cell := func(degrees float64) int { return int(degrees / 360 * (1 << finestLevel)) }
	r := cellRange{cell(box.West + 180), cell(box.South + 90), cell(box.East + 180), cell(box.North + 90)}
	if box.West > box.East {
		r.east += 1 << finestLevel
	}
	return r
}

func (r cellRange) at(level int) cellRange {
	shift := finestLevel - level
	return cellRange{r.west >> shift, r.south >> shift, r.east >> shift, r.north >> shift}
}

func (r cellRange) level() int {
	level := finestLevel
	for ; level > 0; level-- {
		if c := r.at(level); c.east-c.west < 2 && c.north-c.south < 2 {
			break
		}
	}
	return level
}

func (r cellRange) appendKeys(keys []key, salt key, level int) []key {
	c, columns := r.at(level), 1<<level
	for x := c.west; x <= min(c.east, c.west+columns-1); x++ {
		for y := c.south; y <= c.north; y++ {
			keys = append(keys, join(salt, key(level)<<48|key(x%columns)<<24|key(y)))
		}
	}
	return keys
}

// planCells files a box. With anyOverlap, places larger than the box find it too.
func planCells(p *planner, box status.Box, anyOverlap bool) plan {
	cells := cellsOf(box)
	level := cells.level()
	keys := cells.appendKeys(nil, saltCell, level)
	for coarser := 0; anyOverlap && coarser < level; coarser += finerStep {
		keys = cells.appendKeys(keys, saltFinerCell, coarser)
	}
	// The whole map is taken to be as common as a country, and each level half as common.
	odds := oddsCountry / float64(int(1)<<level)
	needs := make([]need, len(keys))
	for i, k := range keys {
		needs[i] = p.need(k, fromCells, odds)
	}
	return requireAny(needs)
}

func appendStatusCells(keys []key, st *status.Status) []key {
	where, _, ok := location(st)
	if !ok {
		return keys
	}
	cells := cellsOf(where)
	level := cells.level()
	for coarser := range level + 1 {
		keys = cells.appendKeys(keys, saltCell, coarser)
	}
	return cells.appendKeys(keys, saltFinerCell, level-level%finerStep)
}
