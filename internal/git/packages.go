package git

import (
	"path"
	"slices"
)

// manifestsOf gives the patterns of the files that say what is to be installed in a folder. It is empty
// for a folder that no package manager fills.
func manifestsOf(folder string) []string {
	switch path.Base(folder) {
	case "node_modules":
		return []string{
			"package.json", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock*",
		}
	case ".venv", "venv", "env":
		return []string{"*requirements*.txt", "pyproject.toml", "setup.py", "setup.cfg", "Pipfile*", "poetry.lock", "uv.lock"}
	case "vendor":
		return []string{"composer.json", "composer.lock", "Gemfile*", "go.mod"}
	case "packages":
		return []string{"packages.config"}
	case "Pods":
		return []string{"Podfile*"}
	}
	return nil
}

func holdsPackages(folder string) bool { return len(manifestsOf(folder)) > 0 }

// installs reports whether a change asks for other packages in a folder. The checks need those, as would
// a build of the commit.
func installs(changed []string, folder string) bool {
	return slices.ContainsFunc(manifestsOf(folder), func(pattern string) bool {
		return slices.ContainsFunc(changed, func(name string) bool {
			matches, _ := path.Match(pattern, path.Base(name))
			return matches
		})
	})
}
