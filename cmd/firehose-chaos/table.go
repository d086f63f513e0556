package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"firehose/cmd/firehose-chaos/fault"
)

// table prints a row as each fault ends. It is Markdown, and lines up in a terminal.
type table struct{ out io.Writer }

const rowFormat = "| %-18s | %-6s | %12v | %4v | %8v | %9v | %9v | %s |\n"

func startTable(out io.Writer) table {
	fmt.Fprintf(out, rowFormat, "Fault", "Result", "Acknowledged", "Lost", "Repeated", "Reordered", "Announced", "Figures")
	fmt.Fprintf(out, rowFormat, "---", "---", "--:", "--:", "--:", "--:", "--:", "---")
	return table{out}
}

// addFault reports whether the fault passed.
func (t table) addFault(result fault.Result) bool {
	if result.Passed() {
		t.add(result, "ok")
	} else {
		t.add(result, "FAILED")
		t.explain(result)
	}
	return result.Passed()
}

func (t table) addBug(result fault.Result, caught bool) {
	if caught {
		t.add(result, "caught")
	} else {
		t.add(result, "MISSED")
		t.explain(result)
	}
}

func (t table) add(r fault.Result, outcome string) {
	if r.Acknowledged == 0 {
		// It ended before anything was counted, and zeros would read as good news.
		fmt.Fprintf(t.out, rowFormat, r.Name, outcome, "-", "-", "-", "-", "-", strings.Join(r.Figures, "; "))
		return
	}
	fmt.Fprintf(t.out, rowFormat, r.Name, outcome, r.Acknowledged, r.Lost, r.Repeated, r.Reordered, r.Announced, strings.Join(r.Figures, "; "))
}

func (t table) explain(result fault.Result) {
	for _, line := range slices.Concat(result.Failures, result.Examples) {
		fmt.Fprintln(t.out, "    "+line)
	}
}
