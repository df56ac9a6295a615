package diff

import "strings"

// Size estimates the bytes that Format writes for the lines.
func Size(lines []Line) int {
	total := 0
	for _, line := range lines {
		total += len(line.Text) + len("+123456| \n")*(1+strings.Count(line.Text, "\n"))
	}
	return total
}
