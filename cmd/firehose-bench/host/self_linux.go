package host

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// Claim pins this process to one core, and returns that and another for the servers.
func Claim() (own, servers Core, _ error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return 0, 0, fmt.Errorf("list the cores: %w", err)
	}
	var cores []Core
	for core := 0; len(cores) < allowed.Count(); core++ {
		if allowed.IsSet(core) {
			cores = append(cores, Core(core))
		}
	}
	if len(cores) < 2 {
		return 0, 0, errors.New("the benchmark needs two cores: one for the server and one for the load")
	}
	// Threads inherit their core. The second pass finds any born during the first.
	for range 2 {
		threads, err := os.ReadDir("/proc/self/task")
		if err != nil {
			return 0, 0, fmt.Errorf("list the generator's threads: %w", err)
		}
		for _, thread := range threads {
			id, _ := strconv.Atoi(thread.Name())
			if err := pin(id, cores[1]); err != nil && !errors.Is(err, unix.ESRCH) {
				return 0, 0, fmt.Errorf("pin the generator: %w", err)
			}
		}
	}
	// The readers and the publisher both block in system calls. With a slot each and
	// one to spare, neither waits for the runtime to take a slot back from the other.
	runtime.GOMAXPROCS(3)
	return cores[1], cores[0], nil
}

// PinThread binds the calling thread to some cores.
func PinThread(cores ...Core) error { return pin(0, cores...) }

// pin binds a thread to some cores. Thread 0 is the caller's.
func pin(thread int, cores ...Core) error {
	var set unix.CPUSet
	for _, core := range cores {
		set.Set(int(core))
	}
	return unix.SchedSetaffinity(thread, &set)
}

// OwnCPU returns the processor time that this process has used.
func OwnCPU() time.Duration {
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &used) // This clock always exists.
	return time.Duration(used.Nano())
}

// Sleep pauses for up to the duration; a signal can cut it short. Unlike
// time.Sleep, it does not round up to a millisecond.
func Sleep(duration time.Duration) {
	_ = unix.Nanosleep(new(unix.NsecToTimespec(duration.Nanoseconds())), nil)
}
