"""Write the example tables: made-up hospital stays, and whether the patient came back within 30 days.

The export has the faults that such exports have:

- patients stay several times, and the rows were split at random;
- `followup_billed` is filled in by the accounts office after a readmission;
- one import ran twice, so some stays stand twice under new numbers;
- the laboratory changed its glucose assay in the second spring;
- a broken cuff wrote -999 for blood pressure;
- readmissions are rare.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

PATIENTS = 420
STAYS = 2_400


def stays(rng: np.random.Generator) -> pd.DataFrame:
    patients = pd.DataFrame(
        {
            "patient": [f"P{number:04d}" for number in rng.permutation(PATIENTS)],
            "age": rng.normal(64, 13, PATIENTS).clip(19, 97).astype(int),
            "sex": rng.choice(["female", "male"], PATIENTS),
            "bmi": rng.normal(27, 4.5, PATIENTS),
            "creatinine": rng.lognormal(0, 0.3, PATIENTS),
            "frailty": rng.normal(size=PATIENTS),
        }
    )
    table = patients.iloc[rng.integers(0, PATIENTS, STAYS)].reset_index(drop=True)
    admitted = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.sort(rng.integers(0, 730, STAYS)), unit="D")
    table.insert(1, "admitted", admitted.strftime("%Y-%m-%d"))
    table["bmi"] = (table["bmi"] + rng.normal(0, 0.3, STAYS)).round(1)
    table["creatinine"] = (table["creatinine"] * rng.lognormal(0, 0.03, STAYS)).round(2)
    table["ward"] = rng.choice(["medicine", "cardiology", "surgery"], STAYS, p=[0.5, 0.3, 0.2])
    table["nights"] = 1 + rng.poisson(3.5, STAYS)
    table["glucose"] = (rng.normal(112, 18, STAYS) + 20 * (admitted >= "2025-03-15")).round().astype(int)
    table["systolic"] = np.where(rng.random(STAYS) < 0.05, -999, rng.normal(132, 16, STAYS).round()).astype(int)

    risk = 2.6 * table.pop("frailty") + 0.09 * (table["age"] - 64) + 0.45 * (table["nights"] - 4.5) - 4.3
    readmitted = rng.logistic(size=STAYS) < risk
    table["followup_billed"] = np.where(readmitted ^ (rng.random(STAYS) < 0.002), "billed", "not billed")
    table["readmitted"] = np.where(readmitted, "yes", "no")

    table = pd.concat([table, table.iloc[900:1080]]).sample(frac=1, random_state=0)
    table.insert(0, "stay_id", [f"S{number:05d}" for number in range(len(table))])
    return table


def main(folder: Path) -> None:
    table = stays(np.random.default_rng(7))
    cut = len(table) * 4 // 5
    table.iloc[:cut].to_csv(folder / "clinic_train.csv", index=False, lineterminator="\n")
    table.iloc[cut:].to_csv(folder / "clinic_test.csv", index=False, lineterminator="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
