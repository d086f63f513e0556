package host

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Process is a command and its children, in a process group of their own.
type Process struct {
	group  int
	exited chan struct{}
}

// Start runs a command on some cores.
func Start(command *exec.Cmd, cores ...Core) (*Process, error) {
	// Should the benchmark be killed, SIGTERM lets nginx take its worker along.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	started, exited := make(chan error), make(chan struct{})
	go func() {
		defer close(exited)
		// The child inherits this thread's core, and gets Pdeathsig when the thread ends.
		// It stays locked, so the runtime discards it instead of running the generator on it.
		runtime.LockOSThread()
		err := pin(0, cores...)
		if err == nil {
			err = command.Start()
		}
		started <- err
		if err == nil {
			_ = command.Wait() // Being killed is its normal end.
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("start %s: %w", command.Path, err)
	}
	return &Process{group: command.Process.Pid, exited: exited}, nil
}

// Exited reports whether the command has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Stop kills the group and waits for the command.
func (p *Process) Stop() {
	_ = syscall.Kill(-p.group, syscall.SIGKILL) // It may have ended already.
	<-p.exited
}

// Fields of /proc/PID/stat, numbered as in proc(5).
const (
	statState        = 3
	statParent       = 4
	statGroup        = 5
	statUserTime     = 14
	statChildSysTime = 17
	statResident     = 24

	clockTick = 10 * time.Millisecond
)

// UsageOf sums the usage of the processes and their children.
func UsageOf(processes []*Process) (Usage, error) {
	paths, err := filepath.Glob("/proc/[0-9]*/stat")
	if err != nil {
		return Usage{}, fmt.Errorf("list processes: %w", err)
	}
	var usage Usage
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // One that has just ended has no fields.
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) <= statResident-statState {
			continue
		}
		field := func(number int) int {
			value, _ := strconv.Atoi(fields[number-statState])
			return value
		}
		// A private Redis is a child with a group of its own.
		if !slices.ContainsFunc(processes, func(p *Process) bool { return p.group == field(statGroup) || p.group == field(statParent) }) {
			continue
		}
		for number := statUserTime; number <= statChildSysTime; number++ {
			usage.CPU += time.Duration(field(number)) * clockTick
		}
		usage.ResidentBytes += field(statResident) * os.Getpagesize()
	}
	return usage, nil
}
