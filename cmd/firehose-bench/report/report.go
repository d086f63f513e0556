// Package report turns measurements into Markdown tables, and holds the targets.
//
// A figure is the median of its rounds, and a ratio is one of medians. What was
// not measured is a dash, and meets no target.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"firehose/cmd/firehose-bench/system"
	"firehose/cmd/firehose-bench/workload"
)

// Key says what was measured.
type Key struct {
	Workload workload.Name
	System   system.Name
}

// Results has a Result for each round.
type Results map[Key][]workload.Result

func (r Results) of(name workload.Name, on system.Name) rounds { return r[Key{name, on}] }

// systems lists those that ran any workload.
func (r Results) systems() []system.Name {
	return slices.DeleteFunc(slices.Clone(system.Names), func(on system.Name) bool {
		return !slices.ContainsFunc(workload.All, func(w workload.Workload) bool { return len(r.of(w.Name, on)) > 0 })
	})
}

func (r Results) ran(name workload.Name) bool {
	return slices.ContainsFunc(system.Names, func(on system.Name) bool { return len(r.of(name, on)) > 0 })
}

// sections are the tables of figures, in order.
var sections = []struct {
	title string
	rows  []row
	draw  func(Results, string, []row) string
}{
	{"Workload", peerRows, Results.peerTable},
	{"Rules", ruleRows, Results.ownTable},
	{"Social", socialRows, Results.ownTable},
	{"Real-shaped statuses, and connects", widePeerRows(), Results.peerTable},
	{"Real-shaped: forms and transports", formRows(), Results.ownTable},
	{"Real-shaped: selecting", selectorRows(), Results.ownTable},
	{"Real-shaped: ingest and the log", storageRows(), Results.ownTable},
	{"Files", fileRows, Results.ownTable},
}

// Markdown returns the tables that have something in them.
func (r Results) Markdown() string {
	var tables []string
	for _, each := range sections {
		tables = append(tables, each.draw(r, each.title, each.rows))
	}
	tables = append(tables, r.cpuTable())
	return strings.Join(slices.DeleteFunc(tables, func(table string) bool { return table == "" }), "\n")
}

// Summary describes one measurement in a line.
func Summary(name workload.Name, result workload.Result) string {
	one := rounds{result}
	for _, each := range sections {
		for _, row := range each.rows {
			if row.workload == name || row.baseline == name {
				title, _, _ := strings.Cut(row.title, ":")
				return fmt.Sprintf("%s: %s; server / generator CPU: %s", title, one.cell(row.figure), cpuCell(one))
			}
		}
	}
	return one.remarks()
}

var verdictHeader = []string{"Result", "Target", "Met"}

func (r Results) peerTable(title string, rows []row) string {
	var lines [][]string
	for _, row := range rows {
		if r.ran(row.workload) {
			cells := r.acrossSystems(row.title, func(on system.Name) string { return r.of(row.workload, on).cell(row.figure) })
			lines = append(lines, append(cells, r.verdict(row)...))
		}
	}
	return table(append(r.systemsHeader(title), verdictHeader...), lines)
}

// ownTable is for workloads that only firehose runs.
func (r Results) ownTable(title string, rows []row) string {
	var lines [][]string
	for _, row := range rows {
		if r.ran(row.workload) || r.ran(row.baseline) {
			baseline, of := row.compared(r)
			cells := []string{row.title, row.ours(r).cell(row.figure), baseline.cell(of)}
			lines = append(lines, append(cells, r.verdict(row)...))
		}
	}
	return table(append([]string{title, "firehose", "Against"}, verdictHeader...), lines)
}

// cpuTable shows what bounded each figure. It is the generator if that is near 1.00
// while the server is not.
func (r Results) cpuTable() string {
	var lines [][]string
	for _, each := range workload.All {
		if slices.ContainsFunc(system.Names, func(on system.Name) bool { return cpuCell(r.of(each.Name, on)) != absent }) {
			lines = append(lines, r.acrossSystems(string(each.Name), func(on system.Name) string { return cpuCell(r.of(each.Name, on)) }))
		}
	}
	return table(r.systemsHeader("Share of a core: server with Redis / generator"), lines)
}

func cpuCell(rs rounds) string {
	if server := rs.median(serverShare); known(server) {
		return number(server) + " / " + number(rs.median(generatorShare))
	}
	return absent
}

func (r Results) systemsHeader(first string) []string {
	return r.acrossSystems(first, func(on system.Name) string { return titles[on] })
}

func (r Results) acrossSystems(first string, cell func(system.Name) string) []string {
	cells := []string{first}
	for _, on := range r.systems() {
		cells = append(cells, cell(on))
	}
	return cells
}

// verdict returns the cells under verdictHeader. Whatever its figures, firehose
// misses a target if it was unsound in any round or fell behind in most.
func (r Results) verdict(row row) []string {
	if len(row.targets) == 0 {
		if ratio := timesBaseline(bound{}).quantity(r, row); known(ratio) {
			return []string{number(ratio) + "x", absent, absent}
		}
		return []string{absent, absent, absent}
	}
	ours := row.ours(r)
	missed := ours.count(unsound) > 0 || 2*ours.count(behind) > len(ours)
	var quantities, bounds []string
	for _, target := range row.targets {
		bounds = append(bounds, target.text+target.unit)
		if quantity := target.quantity(r, row); known(quantity) {
			quantities = append(quantities, number(quantity)+target.unit)
			missed = missed || !target.holds(quantity)
		}
	}
	met := "yes"
	if missed {
		met = "**no**"
	} else if len(quantities) < len(bounds) {
		met = absent
	}
	return []string{cmp.Or(strings.Join(quantities, ", "), absent), strings.Join(bounds, ", "), met}
}

func table(header []string, lines [][]string) string {
	if len(lines) == 0 {
		return ""
	}
	var text strings.Builder
	for _, cells := range slices.Concat([][]string{header, slices.Repeat([]string{"---"}, len(header))}, lines) {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(cells, " | "))
	}
	return text.String()
}
