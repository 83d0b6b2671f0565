// Parallel regions within teams, with serial code between them.
#include "check.hpp"

int main() {
    const int rows = 23, columns = 301;
    std::vector<int> shares(rows * columns), totals(rows);
    int *share = shares.data(), *total = totals.data();
#pragma omp target teams distribute map(from : share[:rows * columns], total[:rows])
    for (int row = 0; row < rows; row++) {
        int sum = 0;
#pragma omp parallel for reduction(+ : sum)
        for (int column = 0; column < columns; column++)
            sum += row + column;
        total[row] = sum;
#pragma omp parallel for
        for (int column = 0; column < columns; column++)
            share[row * columns + column] = sum - column;
    }
    for (int row = 0; row < rows; row++) {
        CHECK(total[row] == row * columns + columns * (columns - 1) / 2);
        for (int column = 0; column < columns; column++)
            CHECK(share[row * columns + column] == total[row] - column);
    }

    const int teams = 3;
    int threads[teams] = {}, arrivals[teams] = {}, guarded = 0;
#pragma omp target teams num_teams(teams) thread_limit(48) map(threads, arrivals, guarded)
#pragma omp parallel
    {
#pragma omp atomic
        arrivals[omp_get_team_num()]++;
#pragma omp barrier
#pragma omp master
        threads[omp_get_team_num()] = omp_get_num_threads();
#pragma omp critical
        guarded++;
    }
    for (int team = 0; team < teams; team++)
        CHECK(threads[team] > 1 && arrivals[team] == threads[team]);
    CHECK(guarded == threads[0] + threads[1] + threads[2]);
    return pass();
}
