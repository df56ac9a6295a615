package changeset

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	credentialName = regexp.MustCompile(`^(\.env([._-].*)?|` +
		`\.(envrc|npmrc|yarnrc(\.yml)?|pypirc|netrc|pgpass|htpasswd|git-credentials|dockercfg)|_netrc|` +
		`id_(rsa|dsa|ecdsa|ed25519)|kubeconfig|nuget\.config|local\.settings\.json|credentials)$`)
	credentialWord = regexp.MustCompile(`secret|credential|password|service-?account|\.tf(vars|state)`)
)

// HoldsCredentials reports whether a file of this name usually does. It runs for every file of a
// repository, so the extension decides before any search of the name.
func HoldsCredentials(file string) bool {
	dir, name := path.Split("/" + strings.ToLower(file))
	switch path.Ext(name) {
	case ".env", ".pem", ".key", ".pfx", ".p12", ".p8", ".ppk", ".jks", ".keystore", ".kdbx", ".snk",
		".tfvars", ".tfstate", ".publishsettings", ".pubxml", ".user":
		return true
	case ".json", ".yml", ".yaml", ".toml", ".ini", ".txt", ".xml", ".properties", ".config", ".conf",
		".csv", ".backup":
		if credentialWord.MatchString(name) {
			return true
		}
	}
	folders := []string{"/.ssh/", "/.aws/", "/.azure/", "/.kube/", "/.gnupg/", "/.docker/"}
	isAbove := func(folder string) bool { return strings.Contains(dir, folder) }
	return credentialName.MatchString(name) || slices.ContainsFunc(folders, isAbove)
}
