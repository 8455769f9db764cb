package e2e

import (
	"crypto/sha256"
	"fmt"
	"testing"
)

// privateDependency is a project that takes one package from the company's registry.
type privateDependency struct {
	tools   string
	served  files
	project files
	script  string
	// downloads is part of the path of the file that it must download.
	downloads string
}

func mavenRepository(t *testing.T) files {
	pom := func(group, artifact, version string) string {
		return fmt.Sprintf("<project><modelVersion>4.0.0</modelVersion><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></project>", group, artifact, version)
	}
	jar := zipOf(t, files{"greeting.txt": "hello"})
	return files{
		"/acme/greet/1.0/greet-1.0.pom": pom("acme", "greet", "1.0"),
		"/acme/greet/1.0/greet-1.0.jar": jar,
		// Maven 3.8 and earlier add this to every extension.
		"/org/codehaus/plexus/plexus-utils/1.1/plexus-utils-1.1.jar": jar,
	}
}

func privateDependencies(t *testing.T) map[string]privateDependency {
	crate := tgzOf(t, files{"greet-1.0.0/Cargo.toml": "[package]\nname = \"greet\"\nversion = \"1.0.0\"\n", "greet-1.0.0/src/lib.rs": ""})
	return map[string]privateDependency{
		// A build's extension is the one download for which Maven needs no plugin.
		"Maven": {"maven@3", mavenRepository(t), files{"pom.xml": `<project><modelVersion>4.0.0</modelVersion>
			<groupId>acme</groupId><artifactId>app</artifactId><version>1</version>
			<pluginRepositories><pluginRepository><id>central</id><url>${env.REGISTRY}</url></pluginRepository></pluginRepositories>
			<build><extensions><extension><groupId>acme</groupId><artifactId>greet</artifactId><version>1.0</version></extension></extensions></build>
			</project>`}, "mvn --batch-mode -Dhttp.nonProxyHosts= validate", "greet-1.0.jar"},
		"Gradle": {"gradle@9", mavenRepository(t), files{"build.gradle": `repositories { maven { url = System.getenv('REGISTRY') } }
			configurations { wanted }
			dependencies { wanted 'acme:greet:1.0' }
			println configurations.wanted.files`}, "gradle --no-daemon -Dhttp.nonProxyHosts= help", "greet-1.0.jar"},
		"dotnet": {"dotnet@10", files{
			"/index.json":            `{"version": "3.0.0", "resources": [{"@id": "ORIGIN/flat/", "@type": "PackageBaseAddress/3.0.0"}]}`,
			"/flat/greet/index.json": `{"versions": ["1.0.0"]}`,
			"/flat/greet/1.0.0/greet.1.0.0.nupkg": zipOf(t, files{
				"greet.nuspec": "<package><metadata><id>greet</id><version>1.0.0</version><authors>Acme</authors><description>Greets</description></metadata></package>",
			}),
		}, files{"app.csproj": `<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework>net10.0</TargetFramework><NuGetAudit>false</NuGetAudit></PropertyGroup>
			<ItemGroup><PackageReference Include="greet" Version="1.0.0"/></ItemGroup></Project>`}, "dotnet restore --source $REGISTRY/index.json", ".nupkg"},
		"Rust": {"rust@1", files{
			"/config.json":                 `{"dl": "ORIGIN/crates"}`,
			"/gr/ee/greet":                 fmt.Sprintf(`{"name": "greet", "vers": "1.0.0", "deps": [], "features": {}, "cksum": "%x"}`, sha256.Sum256([]byte(crate))),
			"/crates/greet/1.0.0/download": crate,
		}, files{
			"Cargo.toml": "[package]\nname = \"app\"\nversion = \"1.0.0\"\n[dependencies]\ngreet = { version = \"1\", registry = \"acme\" }\n", "src/lib.rs": "",
		}, "CARGO_REGISTRIES_ACME_INDEX=sparse+$REGISTRY/ cargo fetch", "/download"},
		"Ruby": {"ruby@3.4", files{"/gems/greet-1.0.gem": "gem"}, files{"a": ""},
			`ruby -r rubygems/remote_fetcher -e 'Gem::RemoteFetcher.fetcher.fetch_path(ENV["REGISTRY"] + "/gems/greet-1.0.gem")'`, ".gem"},
		"Composer": {"php@8,composer", files{
			"/packages.json": `{"packages": {"acme/greet": {"1.0.0": {"name": "acme/greet", "version": "1.0.0", "type": "metapackage"}}}}`,
		}, files{"composer.json": `{"repositories": {"packagist.org": false}, "require": {"acme/greet": "1.0.0"}}`},
			"composer config repositories.acme composer $REGISTRY; composer install", "packages.json"},
		"Poetry": {"python@3.13,poetry", privatePackages(t), files{"pyproject.toml": "[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = '^3.13'\n"},
			"poetry source add acme $REGISTRY/pypi/simple; poetry add acme-greet", ".whl"},
		"Bun": {"bun@1", privatePackages(t), files{"package.json": "{}"}, "bun add --registry $REGISTRY/npm/ @acme/greet", ".tgz"},
	}
}

func TestLargeToolchainsDownloadFromAPrivateRegistry(t *testing.T) {
	if !*full {
		t.Skip("`make test-full` runs this")
	}
	for name, dependency := range privateDependencies(t) {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, dependency.project)
			acme := w.newCompany()
			registry := acme.private(proxiedAddress, staticFiles(dependency.served))
			w.env = append(w.env, "GLOVEBOX_REGISTRY_CREDENTIALS="+registry+"="+registryToken)

			w.shell(dependency.script, "--tools", dependency.tools, "--allow-hosts", "", "--env", "REGISTRY="+registry).Succeeds()

			if acme.count(dependency.downloads) == 0 {
				t.Errorf("the registry was not asked for %s", dependency.downloads)
			}
		})
	}
}
