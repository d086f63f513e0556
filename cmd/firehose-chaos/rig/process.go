package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// Process is a server that can be ended and started again, with the same files and address.
type Process struct {
	dir     string
	program string
	args    []string
	// ready reports whether it answers.
	ready func(context.Context) bool

	command *exec.Cmd
	exited  chan struct{}
}

func (r *Rig) launch(ctx context.Context, p *Process) error {
	r.stops = append(r.stops, p.Kill)
	return p.Start(ctx)
}

// Start runs the process, and waits until it answers.
func (p *Process) Start(ctx context.Context) error {
	path, err := Find(p.program)
	if err != nil {
		return err
	}
	log, err := os.OpenFile(filepath.Join(p.dir, "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	command, exited := isolated(context.Background(), path, p.args...), make(chan struct{})
	command.Dir, command.Stdout, command.Stderr = p.dir, log, log
	if err := command.Start(); err != nil {
		return err
	}
	p.command, p.exited = command, exited
	go func() {
		defer close(exited)
		_ = command.Wait() // Being killed is its usual end.
	}()
	err = Await(ctx, filepath.Base(p.dir)+" answers", func() bool { return p.Exited() || p.ready(ctx) })
	if err == nil && p.Exited() {
		return fmt.Errorf("%s ended as it started: see %s", p.program, log.Name())
	}
	return err
}

// isolated returns a command that no FIREHOSE_* variable of the caller reaches.
func isolated(ctx context.Context, path string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, path, args...)
	command.Env, command.SysProcAttr = []string{"PATH=" + os.Getenv("PATH")}, groupAttributes()
	return command
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return p.command == nil
	}
}

// Signal signals the process and its children.
func (p *Process) Signal(signal syscall.Signal) {
	if !p.Exited() {
		_ = syscall.Kill(-p.command.Process.Pid, signal) // It may have ended just now.
	}
}

// Kill is kill -9.
func (p *Process) Kill() {
	if p.Signal(syscall.SIGKILL); p.command != nil {
		<-p.exited
	}
}

// Terminate sends SIGTERM, and returns an error unless the process then exits with 0.
func (p *Process) Terminate(ctx context.Context) error {
	p.Signal(syscall.SIGTERM)
	if err := Await(ctx, filepath.Base(p.dir)+" exits", p.Exited); err != nil {
		return err
	}
	if state := p.command.ProcessState; !state.Success() {
		return fmt.Errorf("%s answered SIGTERM with %v", filepath.Base(p.dir), state)
	}
	return nil
}
