package loopback

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

const (
	// readyPoll is short, since the benchmark times a start.
	readyPoll = 2 * time.Millisecond
	// maxQuotedBytes caps how much of a log an error quotes.
	maxQuotedBytes = 2000
)

// Process is a server and its children. It can be ended and started again, with the same files and address.
type Process struct {
	Dir, Program string
	Args, Env    []string
	// Ready succeeds once the server answers.
	Ready func(context.Context) error

	pin     func() error
	command *exec.Cmd
	exited  chan struct{}
}

// Launch starts a process, which then ends with the site.
func (s *Site) Launch(ctx context.Context, p *Process) error {
	p.pin = s.Pin
	s.OnClose(p.Kill)
	return p.Start(ctx)
}

// Start runs the process, and waits until it answers.
func (p *Process) Start(ctx context.Context) error {
	log, err := os.OpenFile(filepath.Join(p.Dir, "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	command, err := isolated(context.Background(), p.Dir, p.Program, p.Args, p.Env)
	if err != nil {
		return err
	}
	command.Stdout, command.Stderr = log, log
	if err := p.spawn(command); err != nil {
		return fmt.Errorf("start %s: %w", p.Program, err)
	}
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	for err = p.Ready(ctx); err != nil; err = p.Ready(ctx) {
		if p.Exited() || !Sleep(ctx, readyPoll) {
			output, _ := os.ReadFile(log.Name())
			return fmt.Errorf("%s did not become ready: %w; its log ends: %s", p.Program, err, output[max(0, len(output)-maxQuotedBytes):])
		}
	}
	return nil
}

func (p *Process) spawn(command *exec.Cmd) error {
	started, exited := make(chan error), make(chan struct{})
	go func() {
		defer close(exited)
		// The child inherits this thread's cores, and is signalled when the thread ends.
		// It stays locked, so the runtime discards it instead of running other work on those cores.
		runtime.LockOSThread()
		var err error
		if p.pin != nil {
			err = p.pin()
		}
		if err == nil {
			err = command.Start()
		}
		if started <- err; err == nil {
			_ = command.Wait() // Being killed is its usual end.
		}
	}()
	err := <-started
	if err == nil {
		p.command, p.exited = command, exited
	}
	return err
}

// Find returns the absolute path of a program. Debian keeps nginx outside a user's PATH.
func Find(program string) (string, error) {
	for _, name := range []string{program, "/usr/sbin/" + program} {
		if path, err := exec.LookPath(name); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", fmt.Errorf("%s is not installed", program)
}

// isolated returns a command that none of the caller's settings for it, or for Go's runtime, reaches.
func isolated(ctx context.Context, dir, program string, args, env []string) (*exec.Cmd, error) {
	path, err := Find(program)
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, path, args...)
	command.Dir, command.Env, command.SysProcAttr = dir, append([]string{"PATH=" + os.Getenv("PATH")}, env...), groupAttributes()
	return command, nil
}

// ID is that of the process, and of its group.
func (p *Process) ID() int { return p.command.Process.Pid }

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
		_ = syscall.Kill(-p.ID(), signal) // It may have ended just now.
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
	if err := Await(ctx, filepath.Base(p.Dir)+" exits", p.Exited); err != nil {
		return err
	}
	if state := p.command.ProcessState; !state.Success() {
		return fmt.Errorf("%s answered SIGTERM with %v", filepath.Base(p.Dir), state)
	}
	return nil
}
