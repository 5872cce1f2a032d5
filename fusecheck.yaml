# How `gate`, `bisect` and `record` prepare a checkout of this project.
build: [sh, -c, 'exec make -j"$(nproc)" BUILD=build WERROR= all']
