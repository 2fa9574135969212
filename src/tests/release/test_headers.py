"""Each public header stands alone, as strict C and as C++, with no feature macro."""

import subprocess

import pytest

pytestmark = pytest.mark.slow

STRICT = ["-pedantic-errors", "-Wall", "-Wextra", "-Wconversion", "-Wundef", "-Werror"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("standard", ["c11", "c++11", "c++20"])
def test_each_header_compiles_alone_and_twice(source_dir, tmp_path, compiler, standard):
    include = source_dir / "include"
    for header in include.glob("mxref/*.h"):
        text = f"#include <mxref/{header.name}>\n" * 2 + "extern int not_empty;\n"
        (tmp_path / header.stem).write_text(text)
    language = [f"-std={standard}", "-x", standard.rstrip("0123456789")]
    command = [compiler, *language, *STRICT, "-fsyntax-only", f"-I{include}"]
    subprocess.run([*command, *tmp_path.iterdir()], check=True)


@pytest.mark.parametrize(
    ("extents", "compiles"),
    [("3", True), ("1, 2, 3, 4, 2 + 3", True), ("3,", False), ("", False), ("1,2,3,4,5,6", False)],
)
def test_a_shape_has_the_extents_written_or_does_not_compile(source_dir, extents, compiles):
    program = f"#include <mxref/shape.h>\nmxr_shape shape = MXR_SHAPE_INIT({extents});"
    command = ["gcc", "-x", "c", "-fsyntax-only", f"-I{source_dir}/include", "-"]
    done = subprocess.run(command, input=program, text=True, capture_output=True, check=False)
    assert (done.returncode == 0) == compiles, done.stderr


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cxx_links_every_function_and_uses_the_macros(source_dir, build_dir, tmp_path, compiler):
    names = (source_dir / "src/libmxref.symbols").read_text().split()
    pointers = "".join(f"auto to_{name} = &{name};\n" for name in names)
    (tmp_path / "all.cc").write_text("#include <mxref/mxref.h>\n" + pointers)
    sources = [tmp_path / "all.cc", source_dir / "src/tests/release/from_cxx.cc"]
    library = [f"-L{build_dir}/.libs", f"-Wl,-rpath,{build_dir}/.libs", "-lmxref"]
    command = [compiler, "-std=c++11", *STRICT, f"-I{source_dir}/include", *sources, *library]
    subprocess.run([*command, "-o", tmp_path / "program"], check=True)
    subprocess.run([tmp_path / "program"], check=True)
