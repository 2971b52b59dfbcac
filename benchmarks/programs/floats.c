// Floating point: bodies under gravity, and a product of matrices.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// The interpreter of lli has no llvm.fmuladd.
#pragma STDC FP_CONTRACT OFF

enum { BODIES = 12, SIDE = 20 };

static struct body {
  double x, y, z, vx, vy, vz, mass;
} bodies[BODIES];

static double a[SIDE][SIDE], b[SIDE][SIDE], product[SIDE][SIDE];

static void advance(double time) {
  for (int i = 0; i < BODIES; i++) {
    struct body *p = &bodies[i];
    for (int j = i + 1; j < BODIES; j++) {
      struct body *q = &bodies[j];
      double dx = p->x - q->x, dy = p->y - q->y, dz = p->z - q->z;
      double square = dx * dx + dy * dy + dz * dz + 0.01;
      double pull = time / (square * sqrt(square));
      p->vx -= dx * q->mass * pull;
      p->vy -= dy * q->mass * pull;
      p->vz -= dz * q->mass * pull;
      q->vx += dx * p->mass * pull;
      q->vy += dy * p->mass * pull;
      q->vz += dz * p->mass * pull;
    }
    p->x += time * p->vx;
    p->y += time * p->vy;
    p->z += time * p->vz;
  }
}

static double trace_of_product(int round) {
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < SIDE; j++) {
      a[i][j] = 1.0 / (i + j + round + 1);
      b[i][j] = i * 0.5 - j * 0.25;
    }
  double trace = 0;
  for (int i = 0; i < SIDE; i++) {
    for (int j = 0; j < SIDE; j++) {
      double sum = 0;
      for (int k = 0; k < SIDE; k++)
        sum += a[i][k] * b[k][j];
      product[i][j] = sum;
    }
    trace += product[i][i];
  }
  return trace;
}

int main(int argc, char **argv) {
  int rounds = atoi(argv[1]);
  for (int i = 0; i < BODIES; i++) {
    bodies[i].x = i;
    bodies[i].y = i * i % 7;
    bodies[i].z = i % 3;
    bodies[i].mass = 1 + i % 4;
  }
  double total = 0;
  for (int round = 0; round < rounds; round++) {
    for (int step = 0; step < 20; step++)
      advance(0.0001);
    total += trace_of_product(round);
  }
  printf("%.6f %.6f\n", total, bodies[0].x);
  return 0;
}
