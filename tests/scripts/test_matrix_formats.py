"""Each format must give the very matrix that Matrix Market does, or one message."""

import random
import struct
import zipfile

from support import ScriptTest

ROWS, COLUMNS = 23, 19
CODES = {"i4": "i", "i8": "q", "f8": "d", "f4": "f", "c8": "d"}


def entries(symmetric=False):
    """Eighths, which every format holds exactly. Row 3 and column 5 stay empty."""
    chance = random.Random(4)
    places = {(chance.randrange(COLUMNS if symmetric else ROWS), chance.randrange(COLUMNS)) for _ in range(120)}
    kept = [
        (row, column) for row, column in sorted(places) if row != 3 and column != 5 and (row >= column or not symmetric)
    ]
    return [(row, column, chance.randrange(1, 999) / -8) for row, column in kept]


def starts(lines, count, first=0):
    return [first + sum(line < number for line in lines) for number in range(count + 1)]


def fortran(numbers, per_line, field):
    return [
        "".join(field(number) for number in numbers[first : first + per_line])
        for first in range(0, len(numbers), per_line)
    ]


def rutherford_boeing(kind="RUA", values_format="(1P,4D11.4)", field=lambda value: f"{value:11.4E}".replace("E", "D")):
    by_column = sorted(entries(kind[1] == "S"), key=lambda entry: entry[1])
    rows, columns, values = zip(*by_column)
    sections = [
        fortran(starts(columns, COLUMNS, 1), 7, "{:3}".format),
        # These fields touch.
        fortran([row + 1 for row in rows], 40, "{:2}".format),
        fortran(values, 4, field),
    ]
    sizes = [COLUMNS if kind[1] == "S" else ROWS, COLUMNS, len(values), 0]
    header = [
        "A title",
        "".join(f"{count:14}" for count in [sum(map(len, sections)), *map(len, sections)]),
        f"{kind:14}" + "".join(f"{size:14}" for size in sizes),
        f"{'(7I3)':16}{'(40I2)':16}{values_format}",
    ]
    return "\n".join(header + [line for section in sections for line in section]) + "\n"


def npy(descr, shape, data):
    header = f"{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}".ljust(117) + "\n"
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + data


def array(descr, numbers):
    return npy(descr, (len(numbers),), struct.pack(f"{descr[0]}{len(numbers)}{CODES[descr[1:]]}", *numbers))


class Formats(ScriptTest):
    def converted(self, name, ranks=3):
        outcome = self.twoclock(ranks, "--matrix", name, "--save-matrix", "out.petsc", "--force")
        return (self.folder / "out.petsc").read_bytes() if outcome.returncode == 0 else outcome.stderr

    def expected(self, symmetric=False):
        listed = entries(symmetric)
        lines = [f"%%MatrixMarket matrix coordinate real {'symmetric' if symmetric else 'general'}"]
        lines += [f"{COLUMNS if symmetric else ROWS} {COLUMNS} {len(listed)}"]
        return self.text("\n".join(lines + [f"{row + 1} {column + 1} {value}" for row, column, value in listed]))

    def text(self, content):
        (self.folder / "a").write_bytes(content.encode("latin-1"))
        return self.converted("a")

    def npz(self, form, index="<i4", value="<f8", **changed):
        listed = sorted(entries(), key=lambda entry: entry[form == "csc"])
        rows, columns, values = zip(*listed)
        arrays = {
            "format": npy("|S3", (), form.encode()),
            "shape": array("<i8", [ROWS, COLUMNS]),
            "data": array(value, values),
        }
        if form == "coo":
            arrays.update(row=array(index, rows), col=array(index, columns))
        else:
            outer, inner, count = (columns, rows, COLUMNS) if form == "csc" else (rows, columns, ROWS)
            arrays.update(indptr=array(index, starts(outer, count)), indices=array(index, inner))
        with zipfile.ZipFile(
            self.folder / "a.npz", "w", zipfile.ZIP_DEFLATED if form == "csr" else zipfile.ZIP_STORED
        ) as file:
            for name, content in {**arrays, **changed}.items():
                file.writestr(name + ".npy", content)
        return self.converted("a.npz")

    def write_hypre(self, first):
        for part, (rows, columns) in enumerate(
            [((0, 9), (0, 7)), ((10, 9), (8, 7)), ((10, ROWS - 1), (8, COLUMNS - 1))]
        ):
            lines = [" ".join(str(first + end) for end in rows + columns)]
            lines += [
                f"{first + row} {first + column} {value:.14e}"
                for row, column, value in entries()
                if rows[0] <= row <= rows[1]
            ]
            (self.folder / f"IJ.A.{part:05}").write_text("\n".join(lines) + "\n")

    def test_rutherford_boeing(self):
        expected = self.expected()
        self.assertIsInstance(expected, bytes)
        exact = {"values_format": "(4E13.6)", "field": "{:13.6E}".format}
        for content in [
            rutherford_boeing(**exact),
            rutherford_boeing("rra", **exact).replace("\n", "  \r\n"),
            rutherford_boeing("RUA", "(1P,4D14.6)", lambda value: f"{value:14.6E}".replace("E+", "D ")),
            rutherford_boeing("RUA", "(4E25.16)", "{:24.16E}".format).rstrip(),
            rutherford_boeing("RUA", "(1P4F12.4)", lambda value: f"{10 * value:12.4f}"),
        ]:
            self.assertEqual(self.text(content), expected)
        self.assertEqual(self.text(rutherford_boeing("RSA", **exact)), self.expected(symmetric=True))

    def test_bad_rutherford_boeing(self):
        good = rutherford_boeing()
        for content, cause in [
            (good[:-3], "truncated"),
            (good[: good.rindex("\n", 0, -1) + 1], "truncated"),
            (good + "1.0\n", "more numbers"),
            (good.replace("RUA", "CUA"), "complex"),
            (good.replace("RUA", "RUE"), "not been assembled"),
            (good.replace("(7I3)", "(7(I3))"), "plain Fortran formats"),
            (good.replace("\n  1", "\n  2", 1), "must rise from 1"),
            (rutherford_boeing("RUA", "(4F9.2)", "{:9.0f}".format), "no decimal point"),
        ]:
            self.assertIn(cause, self.text(content))

    def test_npz(self):
        expected = self.expected()
        for arguments in [("csr",), ("csc", "<i8"), ("coo", ">i4", ">f4")]:
            self.assertEqual(self.npz(*arguments), expected)
        self.assertIn("complex", self.npz("csr", value="<c8"))
        self.assertIn("tocsr()", self.npz("dia"))
        self.assertIn("lies outside", self.npz("coo", shape=array("<i8", [ROWS, 4])))
        self.assertIn("does not fit", self.npz("csr", shape=array("<i8", [5, COLUMNS])))

    def test_damaged_npz(self):
        self.npz("coo")
        content = bytearray((self.folder / "a.npz").read_bytes())
        content[content.index(struct.pack("<d", entries()[7][2]))] ^= 1
        (self.folder / "a.npz").write_bytes(content)
        self.assertIn("damaged", self.converted("a.npz"))

    def test_hypre(self):
        expected = self.expected()
        for first, name, ranks in [(0, "IJ.A", 2), (1, "IJ.A.00002", 5)]:
            self.write_hypre(first)
            self.assertEqual(self.converted(name, ranks), expected)
        (self.folder / "IJ.A.00001").unlink()
        self.assertIn("IJ.A.00001 is missing", self.converted("IJ.A"))
        (self.folder / "IJ.A.00002").unlink()
        self.assertIn("Is IJ.A.00001 missing?", self.converted("IJ.A"))

    def test_other_formats_are_named_with_a_way_to_convert_them(self):
        for content, cause in [
            ("MATLAB 5.0 MAT-file", "MATLAB file.*loadmat"),
            ("\x89HDF\r\n\x1a\n", "HDF5 file.*h5py"),
            ("\x93NUMPY\x01\x00", "dense NumPy array.*np.load"),
            ("Mat Object: 1 MPI process\n", "PETSc's text output.*binary"),
            ("1 1 2.5\n2 2 1e3\n3 1 4\n", "triplets.*loadtxt"),
        ]:
            self.assertRegex(self.text(content), cause)
