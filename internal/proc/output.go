package proc

import (
	"bytes"
	"crypto/rand"
	"io"
	"os"
	"sync"
	"time"
)

// lateOutput is how long we still read from a process that outlives the command, such as a tee.
const lateOutput = 100 * time.Millisecond

// output is a pipe from a command. Background processes may hold it open for
// ever, so the end of the command's own output is a mark that we write into the
// pipe after its exit. A timeout alone could lose output on a busy machine.
type output struct {
	readEnd, writeEnd *os.File
	mark              []byte
	marked, closed    chan struct{}
	fail              func(error)

	mu sync.Mutex
	to io.Writer
}

func newOutput(to io.Writer, fail func(error)) (*output, error) {
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	o := &output{
		readEnd: readEnd, writeEnd: writeEnd, to: to, fail: fail,
		mark:   []byte("\xff" + rand.Text()),
		marked: make(chan struct{}), closed: make(chan struct{}),
	}
	go o.forward()
	return o, nil
}

func (o *output) forward() {
	defer close(o.closed)
	buffer := make([]byte, 32<<10)
	o.copyToMark(buffer)
	close(o.marked)
	for {
		n, err := o.readEnd.Read(buffer)
		o.deliver(buffer[:n])
		if err != nil {
			return
		}
	}
}

func (o *output) copyToMark(buffer []byte) {
	held := 0
	for {
		n, err := o.readEnd.Read(buffer[held:])
		data := buffer[:held+n]
		if before, after, found := bytes.Cut(data, o.mark); found || err != nil {
			o.deliver(before)
			o.deliver(after)
			return
		}
		// Hold back what may be the start of the mark.
		end := bytes.LastIndexByte(data, o.mark[0])
		if end < 0 || !bytes.HasPrefix(o.mark, data[end:]) {
			end = len(data)
		}
		o.deliver(data[:end])
		held = copy(buffer, data[end:])
	}
}

func (o *output) deliver(data []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(data) == 0 {
		return
	}
	if _, err := o.to.Write(data); err != nil {
		o.to = io.Discard
		o.fail(err)
	}
}

// finish returns once all that the command wrote has been delivered.
func (o *output) finish() {
	defer func() { _ = o.readEnd.Close() }()
	_, err := o.writeEnd.Write(o.mark)
	_ = o.writeEnd.Close()
	if err != nil {
		o.fail(err)
	} else {
		<-o.marked
	}
	select {
	case <-o.closed:
		return
	case <-time.After(lateOutput):
	}
	o.mu.Lock()
	o.to = io.Discard
	o.mu.Unlock()

	// A background process would die on writing to a pipe without a reader, so start a reader that outlives us.
	drain := drainCommand()
	drain.Stdin = o.readEnd
	if start(drain, 0) == nil {
		go func() { _ = drain.Wait() }()
	}
}
