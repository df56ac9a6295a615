package proc

// Background holds the processes that commands leave running, until End. The zero value is ready for
// use. It is not for concurrent use.
type Background struct{ trees []*tree }

// End ends the processes, with all that they have started since.
func (b *Background) End() {
	for _, processes := range b.trees {
		processes.end()
		processes.release()
	}
	b.trees = nil
}

func (b *Background) keep(processes *tree) {
	processes.forgetLeader()
	b.trees = append(b.trees, processes)
}
