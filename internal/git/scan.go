package git

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

const scanBuffer = 1 << 20

// Visitor is given one file of a scan, and returns whether to go on. The content is valid only during the call.
type Visitor func(entry Entry, size int, content []byte) bool

// Scan reads files in one stream, until visit returns false. The content is nil for a file over maxSize.
func (s *Store) Scan(ctx context.Context, entries []Entry, maxSize int, visit Visitor) error {
	return scan(ctx, s.repo, entries, maxSize, visit)
}

func scan(ctx context.Context, r *Repo, entries []Entry, maxSize int, visit Visitor) error {
	if len(entries) == 0 {
		return nil
	}
	var ids strings.Builder
	for _, entry := range entries {
		ids.WriteString(entry.Blob + "\n")
	}
	ctx, stop := context.WithCancel(ctx)
	reader, writer := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		// Files come in order of their paths, not of their deltas, so git must keep more bases at hand.
		config := []Option{{"core.deltaBaseCacheLimit", "256m"}}
		// Git writes a page at a time; handing each to the reader would keep both waiting.
		batched := bufio.NewWriterSize(writer, scanBuffer)
		args := []string{"cat-file", "--batch", "--buffer"}
		err := r.stream(ctx, call{config: config, args: args, input: ids.String()}, batched)
		_ = writer.CloseWithError(cmp.Or(err, batched.Flush()))
	}()
	defer func() { stop(); _ = reader.Close(); <-ended }()

	stream := bufio.NewReaderSize(reader, scanBuffer)
	var buffer []byte
	for _, entry := range entries {
		header, err := stream.ReadString('\n')
		size := 0
		if err == nil {
			size, err = strconv.Atoi(strings.TrimSpace(header[strings.LastIndexByte(header, ' ')+1:]))
		}
		var content []byte
		if err == nil && size > maxSize {
			_, err = stream.Discard(size + 1)
		} else if err == nil {
			buffer = slices.Grow(buffer[:0], size+1)[:size+1]
			_, err = io.ReadFull(stream, buffer)
			content = buffer[:size]
		}
		if err != nil {
			return fmt.Errorf("read %s from git: %w", entry.Path, err)
		}
		if !visit(entry, size, content) {
			break
		}
	}
	return nil
}
