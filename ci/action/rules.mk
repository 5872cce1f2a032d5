# actionlint reads action.yml for the example that uses it. Debian 12 has no package of it.

.PHONY: lint-workflows
lint: lint-workflows
lint-workflows:
	@ci/action/lint.sh $(PYTHON_ENVIRONMENTS)/actionlint .github/workflows/*.yml ci/action/workflow.yml \
	    ci/shards/github-actions.yml
